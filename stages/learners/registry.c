#include "stages/learners/learner.h"

#define LEARNER(name) extern const LearnerType name##_learner;
#include "stages/learners/learners.def"
#undef LEARNER

static const Spec *const members[] = {
#define LEARNER(name) &name##_learner.spec,
#include "stages/learners/learners.def"
    NULL,
};

const Family learner_family = {"learner", members};
