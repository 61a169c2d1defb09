# SPDX-License-Identifier: MIT
# The module for the test machine's kernels, the tests, and the ways to run them.

PREPARE := selftests/vm/prepare.sh
KERNELS := 6.1 6.12
MODULE_SOURCES := Kbuild dkms.conf uapi/rawpmu.h $(wildcard module/*.[chS])

# kbuild writes beside the sources, so each kernel builds a copy. It runs every
# time, because only kbuild knows whether the kernel has changed.
$(BUILD)/linux-%/rawpmu.ko: FORCE
	@mkdir -p $(@D)
	@cp -u --parents $(MODULE_SOURCES) $(@D)
	@kdir=$$($(PREPARE) kernel-$*) && \
		$(MAKE) -s -C "$$kdir" M="$(abspath $(@D))" \
		RAWPMU_WERROR=$(WERROR) modules

.PHONY: FORCE
