# make test-ports        all that can be tested of other GPUs and systems without them; see docs/platforms.md
# make test-ports-quick  the part of that which takes a few minutes
#
# The other files of this folder add prerequisites to both. What they download goes into PORTS.

PORTS ?= $(TARGET)/ports
SHELL_SOURCES += ports/debian

.PHONY: test-ports test-ports-quick

test-ports: test-ports-quick

include $(filter-out ports/rules.mk,$(sort $(wildcard ports/*.mk)))
