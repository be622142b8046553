deoptscope_SOURCES += \
	cli/bench/bench.c \
	cli/bench/chart.c cli/bench/chart.h \
	cli/bench/jvm.c cli/bench/jvm.h \
	cli/bench/timings.c cli/bench/timings.h

EXTRA_DIST += cli/bench/Microbenchmark.java
CLEANFILES += cli/bench/Microbenchmark.class

cli/bench/Microbenchmark.class: cli/bench/Microbenchmark.java
	$(AM_V_GEN)$(MKDIR_P) cli/bench && \
	$(JAVAC) -g -source 8 -target 8 -Xlint:-options -d cli/bench $<

cli/bench/jvm.$(OBJEXT): cli/bench/Microbenchmark.class
