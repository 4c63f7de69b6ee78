# The page's files are part of the command; the Makefile includes this.
$(BUILD)/command/cli/html/html.o: $(wildcard cli/html/page/*)
