libcore_a_SOURCES += recording/recording.c recording/recording.h recording/file.h
