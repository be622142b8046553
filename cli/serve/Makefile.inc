deoptscope_SOURCES += \
	cli/serve/address.c cli/serve/address.h \
	cli/serve/http.c cli/serve/http.h \
	cli/serve/index_page.c cli/serve/index_page.h \
	cli/serve/metrics.c cli/serve/metrics.h \
	cli/serve/monitor.c cli/serve/monitor.h \
	cli/serve/pace.c cli/serve/pace.h \
	cli/serve/roster.c cli/serve/roster.h \
	cli/serve/serve.c \
	cli/serve/status.c cli/serve/status.h

unit_tests += tests/unit/serve_metrics_test
tests_unit_serve_metrics_test_SOURCES = \
	tests/unit/serve_metrics_test.c cli/serve/metrics.c cli/serve/status.c
