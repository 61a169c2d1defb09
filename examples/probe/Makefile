# SPDX-License-Identifier: GPL-2.0-only
# Build rawpmu.ko first: its Module.symvers names the exported functions.

KDIR ?= /lib/modules/$(shell uname -r)/build
RAWPMU_SYMVERS ?= $(CURDIR)/../../Module.symvers

modules clean:
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" KBUILD_EXTRA_SYMBOLS="$(RAWPMU_SYMVERS)" $@

.PHONY: modules clean
