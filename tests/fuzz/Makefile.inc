# Each target is linked twice: NAME_test replays the corpus, and NAME_fuzzer is for scripts/fuzz.
AM_CPPFLAGS += -DDS_FUZZ_CORPUS='"$(srcdir)/tests/fuzz/corpus"'
EXTRA_DIST += tests/fuzz/corpus
EXTRA_PROGRAMS =
fuzz_replay = tests/fuzz/replay.c tests/fuzz/fuzz.h
fuzzer_flags = $(AM_LDFLAGS) -fsanitize=fuzzer

recording_target = tests/fuzz/recording.c tests/fuzz/recording.h
unit_tests += tests/fuzz/recording_test
tests_fuzz_recording_test_SOURCES = $(recording_target) $(fuzz_replay)
EXTRA_PROGRAMS += tests/fuzz/recording_fuzzer
tests_fuzz_recording_fuzzer_SOURCES = $(recording_target) tests/fuzz/recording_mutator.c
tests_fuzz_recording_fuzzer_LDFLAGS = $(fuzzer_flags)

unit_tests += tests/fuzz/agent_test
tests_fuzz_agent_test_SOURCES = tests/fuzz/agent.c $(fuzz_replay)
EXTRA_PROGRAMS += tests/fuzz/agent_fuzzer
tests_fuzz_agent_fuzzer_SOURCES = tests/fuzz/agent.c
tests_fuzz_agent_fuzzer_LDFLAGS = $(fuzzer_flags)

unit_tests += tests/fuzz/decoder_test
tests_fuzz_decoder_test_SOURCES = tests/fuzz/decoder.c $(fuzz_replay)
EXTRA_PROGRAMS += tests/fuzz/decoder_fuzzer
tests_fuzz_decoder_fuzzer_SOURCES = tests/fuzz/decoder.c
tests_fuzz_decoder_fuzzer_LDFLAGS = $(fuzzer_flags)
