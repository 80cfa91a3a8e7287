/* The library's catalogue, and its options as -pc_kernels_*, -ksp_kernels_* and -mat_kernels_*. */
#ifndef KERNELS_PETSC_OPTIONS_H
#define KERNELS_PETSC_OPTIONS_H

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

/* The part of the settings that a PC, a KSP or a matrix of factors has. */
typedef struct {
  /* "-pc_kernels_" */
  const char* prefix;
  /* The key that the option "type" sets: "preconditioner" or "solver". */
  const char* type_key;
  /* The method whose options are read while the type is "auto". */
  const char* usual_type;
  /* Whether the object reads an option that the catalogue ties to no method. Null for none. */
  PetscBool (*reads_general_option)(const char* key);
  /* Then there is no option "type". */
  PetscBool has_one_type;
} OptionFamily;

/* Reads the options that the chosen methods take, and leaves all others unread. What an earlier
 * call read is kept if the methods still take it. An error leaves the settings as they were. */
PETSC_INTERN PetscErrorCode KernelsReadOptions(OptionItems PetscOptionsObject,
                                               const OptionFamily* family,
                                               kernels_settings* settings, PetscBool* have_changed);
/* A line for each option that was given, but for the type. */
PETSC_INTERN PetscErrorCode KernelsViewOptions(const OptionFamily* family,
                                               kernels_settings settings, PetscViewer viewer);
PETSC_INTERN PetscErrorCode KernelsViewLines(const char* text, PetscViewer viewer);

#endif
