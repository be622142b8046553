libcore_a_SOURCES += \
	agent/guard_events.h \
	probe/heal/apply.c probe/heal/apply.h \
	probe/heal/cutoffs.c probe/heal/cutoffs.h \
	probe/heal/freeze.c probe/heal/freeze.h \
	probe/heal/plan.c probe/heal/plan.h \
	probe/heal/proof.c probe/heal/proof.h \
	probe/sources/guard_events.c probe/sources/guard_events.h

unit_tests += tests/unit/guard_test tests/unit/heal_freeze_test tests/unit/heal_proof_test
tests_unit_guard_test_SOURCES = \
	tests/unit/guard_test.c agent/guard_layout.c agent/guard_policy.c agent/guard_site.c
