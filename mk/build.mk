# The binary, in two flavours: $(BUILD)/podfence to ship, and $(BUILD)/asan/podfence for the tests.
PKG_CONFIG ?= pkg-config
CLANG ?= clang
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)

PACKAGES := $(shell awk '/^[a-z]/ { print $$1 }' mk/libraries.txt)
CLI_PACKAGES := $(shell awk '$$3 == "cli" { print $$1 }' mk/libraries.txt)
PACKAGE_CFLAGS = $(shell $(PKG_CONFIG) --cflags $(PACKAGES))
PACKAGE_LIBS = $(shell $(PKG_CONFIG) --libs $(PACKAGES))

SYSTEM := $(shell uname -s)
ifeq ($(SYSTEM),Linux)
PEM_SOURCE := agent/kube/pem_memfd.c
SYSTEM_CFLAGS := -fstack-clash-protection
SYSTEM_LDFLAGS := -pie -Wl,-z,relro,-z,now,-z,noexecstack
AS_NEEDED := -Wl,--as-needed
else
# Apple's tools make a PIE by themselves, and refuse the flags above. No test sees their warnings.
PEM_SOURCE := agent/kube/pem_blob.c
SYSTEM_CFLAGS := -Wno-error
endif

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Werror
SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -DPODFENCE_VERSION='"$(VERSION)"' -Iagent -Iinclude \
	-isystem $(BUILD)/generated $(PACKAGE_CFLAGS) $(CPPFLAGS)
HARDENING := -fPIE -fstack-protector-strong -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 $(SYSTEM_CFLAGS)
SANITIZERS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
LIBRARIES = $(AS_NEEDED) $(PACKAGE_LIBS) -pthread $(LDLIBS)

SOURCES := agent/main.c $(sort $(PEM_SOURCE) $(filter-out agent/kube/pem_% agent/cmd/absent.c,$(wildcard agent/*/*.c)))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)
ASAN_OBJECTS := $(SOURCES:%.c=$(BUILD)/asan/%.o)

define LINK_RELEASE
@mkdir -p $(@D)
@echo "LD $@"
@$(CC) $(CFLAGS) $(SYSTEM_LDFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)
endef

.PHONY: all
all: $(BUILD)/podfence ## Build build/podfence

$(BUILD)/podfence: $(OBJECTS)
	$(LINK_RELEASE)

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
