/* Look-ups in the library's catalogue of methods and options. */
#ifndef KERNELS_PETSC_CATALOGUE_H
#define KERNELS_PETSC_CATALOGUE_H

#include "plugin.h"

PETSC_INTERN PetscBool KernelsIsListed(kernels_text_list list, const char* text);
/* All traits are 0 for a name that is no method, such as "none". */
PETSC_INTERN PetscErrorCode KernelsFindPreconditioner(const char* name, kernels_method_info* found);

/* Of a key, with all the groups before it. */
enum { longest_key = 256 };
/* `group` is "" or ends in a dot. */
PETSC_INTERN PetscErrorCode KernelsJoinKey(const char* group, const char* rest,
                                           char key[longest_key]);
/* Copies the name of a group's "solver" or "preconditioner". */
PETSC_INTERN PetscErrorCode KernelsGetName(kernels_settings settings, const char* group,
                                           const char* key, char name[longest_key]);

#endif
