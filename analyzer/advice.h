// Remedies, put in the terms of the engine that the JVM runs.
#pragma once

#include "analyzer/diagnosis.h"
#include "analyzer/generated.h"

/** From the finding's method, else the code it is inlined in, else the main class; or NULL. */
const struct ds_generator *ds_finding_engine(const struct ds_recording *recording,
                                             const struct ds_finding *finding);

/** "start with FLAGS", or "add FLAGS to FILE" where the engine is known. */
const char *ds_advise_flags(struct ds_diagnosis *diagnosis, const struct ds_finding *finding,
                            const char *flags);

/** A value for both recompilation cutoffs that is well above the JVM's present ones. */
int64_t ds_ample_cutoff(const struct ds_recording *recording);

/** ds_advise_flags for both recompilation cutoffs. */
const char *ds_advise_cutoffs(struct ds_diagnosis *diagnosis, const struct ds_finding *finding);

/** The heal command for this JVM, or NULL once it has exited. */
const char *ds_heal_command(struct ds_diagnosis *diagnosis, bool raise_cutoffs);
