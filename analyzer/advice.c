#include "analyzer/advice.h"

#include <inttypes.h>
#include <math.h>

#include "analyzer/wording.h"

#define USUAL_AMPLE_CUTOFF 10000

const struct ds_generator *ds_finding_engine(const struct ds_recording *recording,
                                             const struct ds_finding *finding)
{
    const struct ds_generator *engine =
        finding->method ? ds_class_engine(finding->method->class_name) : NULL;
    if (finding->sites.count) {
        DS_FOREACH (frame, finding->sites.items[0]->frames) {
            if (!engine)
                engine = ds_class_engine(recording->methods.items[frame->method].class_name);
        }
    }
    return engine ? engine : ds_class_engine(recording->jvm.main_class);
}

const char *ds_advise_flags(struct ds_diagnosis *diagnosis, const struct ds_finding *finding,
                            const char *flags)
{
    const struct ds_generator *engine = ds_finding_engine(diagnosis->recording, finding);
    return engine ? ds_arena_format(&diagnosis->arena, "add %s to %s", flags, engine->flags_file)
                  : ds_arena_format(&diagnosis->arena, "start with %s", flags);
}

int64_t ds_ample_cutoff(const struct ds_recording *recording)
{
    double present = fmax((double)ds_recording_flag(recording, "PerMethodRecompilationCutoff"),
                          (double)ds_recording_flag(recording, "PerBytecodeRecompilationCutoff"));
    return (int64_t)fmin(INT32_MAX, fmax(USUAL_AMPLE_CUTOFF, 10 * present));
}

const char *ds_advise_cutoffs(struct ds_diagnosis *diagnosis, const struct ds_finding *finding)
{
    int64_t cutoff = ds_ample_cutoff(diagnosis->recording);
    DS_CLEANUP(free)
    char *flags = ds_format("-XX:PerMethodRecompilationCutoff=%" PRId64
                            " -XX:PerBytecodeRecompilationCutoff=%" PRId64,
                            cutoff, cutoff);
    return ds_advise_flags(diagnosis, finding, flags);
}

const char *ds_heal_command(struct ds_diagnosis *diagnosis, bool raise_cutoffs)
{
    const struct ds_recording *recording = diagnosis->recording;
    struct ds_arena *arena = &diagnosis->arena;
    if (recording->jvm_exited)
        return NULL;
    const char *pid = recording->jvm.pid < 0 ? "PID" : ds_id_text(arena, recording->jvm.pid);
    return raise_cutoffs ? ds_arena_format(arena, "deoptscope heal %s --raise-cutoffs %" PRId64,
                                           pid, ds_ample_cutoff(recording))
                         : ds_arena_format(arena, "deoptscope heal %s", pid);
}
