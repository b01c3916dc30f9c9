/* What this build is. The Makefile writes the definitions. */
#pragma once

extern const char program_version[];
/* SHA-256, in hex, of all sources, the compiler's flags and the numerical libraries' versions. */
extern const char program_identity[];
