libcore_a_SOURCES += \
	analyzer/diff.c analyzer/diff.h \
	analyzer/family.c analyzer/family.h \
	analyzer/fleet.c analyzer/fleet.h \
	analyzer/outliers.c analyzer/outliers.h \
	analyzer/report/diff_json.c analyzer/report/diff_text.c \
	analyzer/report/escape.c analyzer/report/escape.h \
	analyzer/report/fleet_json.c analyzer/report/fleet_text.c \
	analyzer/report/folded.c analyzer/report/folded.h \
	analyzer/report/json.c analyzer/report/json.h analyzer/report/json_sites.c \
	analyzer/report/report.h

unit_tests += tests/unit/diff_test
unit_tests += tests/unit/fleet_test
unit_tests += tests/unit/machine_report_test
