// Runs the analyzer in unit tests. A diagnosis and its recording last until the next diagnose(),
// or until the group's teardown, which must be forget_diagnosis.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analyzer/diagnosis.h"
#include "tests/unit/builder.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_says(text, part) \
    do { \
        if (!strstr((text) ?: "", part)) \
            fail_msg("'%s' is not in '%s'", part, (text) ?: ""); \
    } while (0)

#define assert_omits(text, part) \
    do { \
        if (strstr((text) ?: "", part)) \
            fail_msg("'%s' is in '%s'", part, (text) ?: ""); \
    } while (0)

#define assert_near(actual, expected) assert_float_equal(actual, expected, 0.001)

static struct {
    struct ds_recording *recording;
    struct ds_diagnosis *diagnosis;
} latest;

static inline int forget_diagnosis(__attribute__((unused)) void **state)
{
    ds_diagnosis_destroy(DS_TAKE(latest.diagnosis));
    ds_recording_destroy(DS_TAKE(latest.recording));
    return 0;
}

/** Takes over @p recording, which may be changed and diagnosed again. */
static inline const struct ds_diagnosis *diagnose(struct ds_recording *recording)
{
    if (latest.recording == recording)
        latest.recording = NULL;
    forget_diagnosis(NULL);
    latest.recording = recording;
    return latest.diagnosis = ds_diagnose(recording, NULL, 0);
}

static inline size_t count_findings(struct ds_recording *recording)
{
    return diagnose(recording)->findings.count;
}

static inline const struct ds_finding *worst_finding(struct ds_recording *recording,
                                                     enum ds_kind kind, enum ds_severity severity)
{
    assert_true(count_findings(recording) > 0);
    const struct ds_finding *finding = latest.diagnosis->findings.items;
    assert_string_equal(ds_kind_names[finding->kind], ds_kind_names[kind]);
    assert_string_equal(ds_severity_names[finding->severity], ds_severity_names[severity]);
    assert_true(finding->title && finding->why && finding->advice);
    return finding;
}

static inline const struct ds_finding *only_finding(struct ds_recording *recording,
                                                    enum ds_kind kind, enum ds_severity severity)
{
    assert_int_equal(count_findings(recording), 1);
    return worst_finding(recording, kind, severity);
}
