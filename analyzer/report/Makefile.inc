libcore_a_SOURCES += analyzer/report/escape.c analyzer/report/escape.h analyzer/report/report.h
