# SPDX-License-Identifier: MIT
# The event lists, and the fuzzer and benchmark of the event layer.

# A folder in the layout of Linux's tools/perf/pmu-events/arch/x86. By default,
# the one in Debian's linux-source package.
EVENT_SOURCE ?=
FUZZ_SECONDS ?= 30

TEST_LIBS += -lpfm
TEST_PACKAGES += libpfm4-dev

INDEXER_OBJECTS := $(addprefix $(BUILD)/userspace/lib/, base/error.o base/text.o \
	$(addprefix events/,indexer/main.o cpu.o list.o list_entry.o list_json.o mapfile.o))
EVENT_LAYER := $(addprefix userspace/lib/base/,error.c text.c) \
	$(wildcard userspace/lib/events/*.c)

$(BUILD)/index-events: $(INDEXER_OBJECTS)
	@echo "  LD      $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ -ljansson -o $@

# Only a look at the source folder shows whether the indexes are current.
# The mapfile goes in last, because the tool takes it to mean that they are.
events: $(BUILD)/index-events
	@set -e; from='$(EVENT_SOURCE)'; to=$(BUILD)/events; \
	if [ -z "$$from" ]; then \
		from=$$(selftests/vm/prepare.sh linux-source); \
		from=$$from/tools/perf/pmu-events/arch/x86; \
	fi; \
	if [ $$to/mapfile.csv -nt $< ] && \
	   [ "$$from" = "$$(cat $(BUILD)/events.source)" ] && \
	   [ -z "$$(find -H "$$from" -newer $$to/mapfile.csv)" ]; then exit; fi; \
	echo "  INDEX   $$to"; \
	rm -rf $$to; mkdir -p $$to; \
	$< "$$from" $$to; \
	echo "$$from" >$(BUILD)/events.source; \
	cp "$$from/mapfile.csv" $$to

$(BUILD)/fuzz/events: selftests/fuzz/events.c $(EVENT_LAYER) \
		$(wildcard userspace/lib/events/*.h) uapi/rawpmu.h
	@selftests/install-packages.sh clang libclang-rt-dev libjansson-dev
	@echo "  CLANG   $@"
	@mkdir -p $(@D)/corpus
	@clang $(USER_CPPFLAGS) -O1 -g -fsanitize=fuzzer,address,undefined \
		-fno-sanitize-recover=all $(filter %.c,$^) -ljansson -o $@

fuzz: $(BUILD)/fuzz/events events
	RAWPMU_EVENT_DIR=$(BUILD)/events $< -max_total_time=$(FUZZ_SECONDS) \
		-max_len=600 -timeout=10 -verbosity=0 -print_funcs=0 -print_final_stats=1 \
		-dict=selftests/fuzz/events.dict -artifact_prefix=$(BUILD)/fuzz/ \
		$(BUILD)/fuzz/corpus selftests/fuzz/seeds

$(BUILD)/bench-events: $(BUILD)/selftests/unit/plan_bench.o \
		$(EVENT_LAYER:%.c=$(BUILD)/%.o)
	@echo "  LD      $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ -ljansson -o $@

bench-events: $(BUILD)/bench-events events
	@$< $(BUILD)/events

-include $(BUILD)/userspace/lib/events/indexer/main.d
-include $(BUILD)/selftests/unit/plan_bench.d

.PHONY: events fuzz bench-events
