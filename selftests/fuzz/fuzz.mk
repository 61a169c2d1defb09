# SPDX-License-Identifier: MIT
# The libFuzzer targets; see docs/testing.md.

FUZZERS ?= events result_file
FUZZ_SECONDS ?= 30

FUZZ_SEEDS_events := selftests/fuzz/seeds
FUZZ_OPTIONS_events := -max_len=600 -dict=selftests/fuzz/events.dict
FUZZ_BRIEF_RUNS_events := 10000
FUZZ_SEEDS_result_file := selftests/unit/result_fixtures
FUZZ_OPTIONS_result_file := -max_len=65536
FUZZ_BRIEF_RUNS_result_file := 3000

FUZZ_SANITIZERS := -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZ_PROGRAMS := $(FUZZERS:%=$(BUILD)/selftests/fuzz/%)

# These two rules serve the inner make, whose BUILD is $(BUILD)/fuzz.
$(FUZZ_PROGRAMS): %: %.o $(BUILD)/librawpmu.a
	@echo "  LD      $@"
	@$(CC) $(CFLAGS) $(SANITIZE) -fsanitize=fuzzer $(LDFLAGS) $^ $(USER_LIBS) -o $@

fuzz-programs: $(FUZZ_PROGRAMS)

fuzzers:
	@selftests/install-packages.sh $(BUILD_PACKAGES) clang libclang-rt-dev util-linux
	+@$(SUBMAKE) events
	+@$(SUBMAKE) -s BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g' \
		SANITIZE='$(FUZZ_SANITIZERS)' fuzz-programs

# $(call run-fuzzer,NAME,CORPUS,OPTIONS): random addresses would steer the search too.
define run-fuzzer
	@echo "  FUZZ    $(1)"
	@mkdir -p $(2)
	@RAWPMU_EVENT_DIR=$(BUILD)/events $$(setarch -R true 2>/dev/null && echo setarch -R) \
		$(BUILD)/fuzz/selftests/fuzz/$(1) -timeout=25 -verbosity=0 -print_funcs=0 \
		-print_final_stats=1 -artifact_prefix=$(BUILD)/fuzz/$(1)- $(FUZZ_OPTIONS_$(1)) $(3) \
		$(2) $(FUZZ_SEEDS_$(1)) >$(2).log 2>&1 || { tail -n 80 $(2).log; exit 1; }
	@sed -n 's/^stat::number_of_executed_units: *\(.*\)/          \1 inputs, no fault/p' $(2).log

endef

fuzz: fuzzers
	$(foreach name,$(FUZZERS),$(call run-fuzzer,$(name),$(BUILD)/fuzz/corpus-$(name),$\
		-max_total_time=$(FUZZ_SECONDS)))

# The same inputs on every run, so that CI fails only for a change.
fuzz-briefly: fuzzers
	@rm -rf $(BUILD)/fuzz/brief-*
	$(foreach name,$(FUZZERS),$(call run-fuzzer,$(name),$(BUILD)/fuzz/brief-$(name),$\
		-seed=1 -reload=0 -runs=$(FUZZ_BRIEF_RUNS_$(name))))

-include $(FUZZ_PROGRAMS:=.d)

.PHONY: fuzz-programs fuzzers fuzz fuzz-briefly
