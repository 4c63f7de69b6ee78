# The page's files are part of the command; the Makefile includes this.
$(BUILD)/command/cli/output/html/html.o: $(wildcard cli/output/html/page/*)
