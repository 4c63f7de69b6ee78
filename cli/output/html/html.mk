# The page's files are part of the command; the Makefile includes this.
$(BUILD)/command/cli/output/html/html.o: $(wildcard cli/output/html/page/*)
$(BUILD)/command/cli/commands/scaling/page.o: $(wildcard cli/output/html/page/*.js cli/commands/*/*.js)
$(filter %/page.o %/subject.o,$(CLI_OBJECTS)): $(wildcard cli/subjects/*/*.js cli/subjects/*/*.css)
