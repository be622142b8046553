libcore_a_SOURCES += \
	analyzer/advice.c analyzer/advice.h \
	analyzer/classify.c analyzer/classify.h \
	analyzer/cost.c analyzer/cost.h \
	analyzer/diagnosis.c analyzer/diagnosis.h \
	analyzer/generated.c analyzer/generated.h \
	analyzer/order.c analyzer/order.h \
	analyzer/report/layout.c analyzer/report/layout.h \
	analyzer/report/text.c analyzer/report/text.h \
	analyzer/report/text_finding.c \
	analyzer/report/text_list.c \
	analyzer/rules/arithmetic.c \
	analyzer/rules/armed.c \
	analyzer/rules/code_cache_full.c \
	analyzer/rules/cutoff_loop.c \
	analyzer/rules/exception_loop.c \
	analyzer/rules/loops.c \
	analyzer/rules/near_cutoff.c \
	analyzer/rules/not_compilable.c \
	analyzer/rules/recompile_churn.c \
	analyzer/rules/rule.c analyzer/rules/rule.h \
	analyzer/rules/trap_loop.c \
	analyzer/summary.c analyzer/summary.h \
	analyzer/threads.c analyzer/threads.h \
	analyzer/verdict.c analyzer/verdict.h \
	analyzer/wording.c analyzer/wording.h

unit_tests += tests/unit/budget_test
unit_tests += tests/unit/compiler_trouble_test
unit_tests += tests/unit/generated_test
unit_tests += tests/unit/loop_cause_test
unit_tests += tests/unit/loop_cost_test
unit_tests += tests/unit/site_order_test
unit_tests += tests/unit/text_report_test
EXTRA_DIST += tests/unit/builder.h tests/unit/findings.h
