# liblsb.so, for LibSciBench programs; the Makefile includes this.
LSB_OBJECTS := $(patsubst %.c,$(BUILD)/library/%.o,$(wildcard lsb/*.c) preload/core/writer.c $(COMMON_SOURCES) $(PAPI_LOADER_SOURCES))

all: $(BUILD)/lib/liblsb.so

# The profiler knows by the return address that a call to MPI is not the program's.
$(BUILD)/library/lsb/%.o: LIBRARY_FLAGS += -fno-optimize-sibling-calls

# It is never unloaded, since libc and MPI keep pointers to its functions.
$(BUILD)/lib/liblsb.so: $(LSB_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -shared -Wl,-soname,liblsb.so,-z,now,-z,relro,-z,defs,-z,nodelete,--gc-sections $(LDFLAGS) -o $@ $^ -pthread $(OLD_GLIBC_LIBS)

-include $(LSB_OBJECTS:.o=.d)
