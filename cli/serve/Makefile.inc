deoptscope_SOURCES += cli/serve/serve.c
