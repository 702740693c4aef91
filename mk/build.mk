# The binary, in two flavours: $(BUILD)/podfence to ship, and $(BUILD)/asan/podfence for the tests.
PKG_CONFIG ?= pkg-config
CLANG ?= clang
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)

PACKAGES := libbpf libmnl libcurl jansson yaml-0.1 libmicrohttpd gnutls libpcre2-8
PACKAGE_CFLAGS = $(eval PACKAGE_CFLAGS := $$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))$(PACKAGE_CFLAGS)
PACKAGE_LIBS = $(eval PACKAGE_LIBS := $$(shell $(PKG_CONFIG) --libs $(PACKAGES)))$(PACKAGE_LIBS)

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Werror
SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -DPODFENCE_VERSION='"$(VERSION)"' -Iagent -Iinclude \
	-isystem $(BUILD)/generated $(PACKAGE_CFLAGS) $(CPPFLAGS)
HARDENING := -fPIE -fstack-protector-strong -fstack-clash-protection -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
SANITIZERS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
LIBRARIES = -Wl,--as-needed $(PACKAGE_LIBS) -pthread $(LDLIBS)

SOURCES := agent/main.c $(sort $(wildcard agent/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)
ASAN_OBJECTS := $(SOURCES:%.c=$(BUILD)/asan/%.o)

.PHONY: all
all: $(BUILD)/podfence ## Build build/podfence

$(BUILD)/podfence: $(OBJECTS)
	@echo "LD $@"
	@$(CC) $(CFLAGS) -pie -Wl,-z,relro,-z,now $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/obj/%.o: %.c VERSION
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(SOURCE_FLAGS) $(WARNINGS) $(HARDENING) $(CFLAGS) -ffile-prefix-map=$(CURDIR)=. -MMD -MP -c -o $@ $<

$(BUILD)/asan/podfence: $(ASAN_OBJECTS)
	@echo "LD $@"
	@$(CC) $(SANITIZERS) -o $@ $^ $(LIBRARIES)

$(BUILD)/asan/libpodfence.a: $(filter-out %/agent/main.o,$(ASAN_OBJECTS))
	@rm -f $@
	@$(AR) qcsT $@ $^

$(BUILD)/asan/%.o: %.c VERSION
	@mkdir -p $(@D)
	@echo "CC $< (sanitized)"
	@$(CC) $(SOURCE_FLAGS) -Itests $(WARNINGS) $(SANITIZERS) -MMD -MP -c -o $@ $<

-include $(OBJECTS:.o=.d) $(ASAN_OBJECTS:.o=.d)
