# `make help` lists the targets. Everything is built under build/, laid out like an installation.
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g

# The names by which the libraries are opened at run time.
soname = $(shell readelf -d "$$($(CC) $(LDFLAGS) -print-file-name=$(1))" 2>/dev/null | sed -n 's/.*SONAME.*\[\(.*\)\]/\1/p')
ifndef PAPI_LIBRARY
PAPI_LIBRARY := $(call soname,libpapi.so)
endif
ifndef UNWIND_LIBRARY
UNWIND_LIBRARY := $(call soname,libunwind-x86_64.so)
endif

WARNINGS := -Wall -Wextra -Wshadow -Wno-missing-field-initializers $(WERROR)
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -I. -Iinclude -DPAPI_LIBRARY='"$(PAPI_LIBRARY)"' -DUNWIND_LIBRARY='"$(UNWIND_LIBRARY)"'
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP

# The library depends on tail calls and unwind tables, and its handler may call nothing of libc's.
LIBRARY_FLAGS := -O2 -fPIC -fvisibility=hidden -fasynchronous-unwind-tables -fno-stack-protector \
	-U_FORTIFY_SOURCE -fno-plt -ffunction-sections -fdata-sections
CLI_LIBS := -ldw -lelf -liberty -lz -lsqlite3 -linih -lm -pthread

COMMON_SOURCES := $(wildcard common/*.c)
LIBRARY_SOURCES := $(wildcard preload/*.c preload/*/*.c) $(COMMON_SOURCES)
CLI_SOURCES := $(wildcard cli/*.c cli/*/*.c) $(COMMON_SOURCES)
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/library/%.o)
HANDLER_OBJECTS := $(filter $(BUILD)/library/preload/sample/% %/common/text.o,$(LIBRARY_OBJECTS))
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(BUILD)/command/%.o)

.PHONY: all clean help
.DELETE_ON_ERROR:

all: $(BUILD)/bin/hotbin $(BUILD)/bin/hotbin-mpirun $(BUILD)/lib/libhotbin.so ## Build; installs nothing

$(BUILD)/.has-libraries:
	@test -n '$(PAPI_LIBRARY)' -a -n '$(UNWIND_LIBRARY)' || \
		{ echo "PAPI or libunwind was not found. On Debian, run scripts/setup build." >&2; exit 1; }
	@mkdir -p $(@D) && touch $@

$(BUILD)/library/%.o: %.c Makefile | $(BUILD)/.has-libraries
	@mkdir -p $(@D)
	$(COMPILE) $(LIBRARY_FLAGS) -c $< -o $@

$(BUILD)/library/preload/sample/strings.o: LIBRARY_FLAGS += -ffreestanding
$(BUILD)/library/preload/openmp/gomp.o: LIBRARY_FLAGS += -fno-optimize-sibling-calls
$(BUILD)/library/preload/mpi/wrappers.o: LIBRARY_FLAGS += -fno-optimize-sibling-calls -g0

$(BUILD)/command/%.o: %.c Makefile | $(BUILD)/.has-libraries
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/lib/libhotbin.so: $(LIBRARY_OBJECTS) preload/versions.map preload/exports.txt preload/sample/allowed.txt
	@mkdir -p $(@D)
	$(CC) -shared -Wl,-z,now,-z,relro,-z,defs,--gc-sections,-Bsymbolic-functions \
		-Wl,--version-script=preload/versions.map $(LDFLAGS) -o $@ $(LIBRARY_OBJECTS)
	scripts/check-symbols $@ $(HANDLER_OBJECTS)

$(BUILD)/bin/hotbin: $(CLI_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(CLI_LIBS)

$(BUILD)/bin/hotbin-mpirun: scripts/hotbin-mpirun
	install -D $< $@

clean: ## Remove build/
	rm -rf $(BUILD)

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile packaging/packaging.mk test/checks.mk | expand -t 14

include cli/html/html.mk lsb/lsb.mk packaging/packaging.mk test/checks.mk
-include $(LIBRARY_OBJECTS:.o=.d) $(CLI_OBJECTS:.o=.d)
