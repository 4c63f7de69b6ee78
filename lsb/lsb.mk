# liblsb.so, for LibSciBench programs; the Makefile includes this.
# It opens its private PAPI with the profiler's code for that.
LSB_BORROWED := $(addprefix preload/,private/namespace.c imports.c sample/objects.c sample/system.c)
LSB_OBJECTS := $(patsubst %.c,$(BUILD)/library/%.o,$(wildcard lsb/*.c) $(COMMON_SOURCES) $(LSB_BORROWED))

all: $(BUILD)/lib/liblsb.so

# It is never unloaded, since libc and MPI keep pointers to its functions.
$(BUILD)/lib/liblsb.so: $(LSB_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -shared -Wl,-soname,liblsb.so,-z,now,-z,relro,-z,defs,-z,nodelete,--gc-sections $(LDFLAGS) -o $@ $^ -pthread $(OLD_GLIBC_LIBS)

-include $(LSB_OBJECTS:.o=.d)
