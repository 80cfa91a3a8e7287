#include "catalogue.h"

#include <string.h>

PetscBool KernelsIsListed(kernels_text_list list, const char* text) {
  for (int i = 0; i < list.count; ++i)
    if (strcmp(list.texts[i], text) == 0) return PETSC_TRUE;
  return PETSC_FALSE;
}

PetscErrorCode KernelsFindPreconditioner(const char* name, kernels_method_info* found) {
  int count = 0;

  PetscFunctionBegin;
  KernelsCall(kernels_method_count(KERNELS_PRECONDITIONER_METHOD, &count));
  for (int i = 0; i < count; ++i) {
    KernelsCall(kernels_method_get_info(KERNELS_PRECONDITIONER_METHOD, i, found));
    if (strcmp(found->name, name) == 0) PetscFunctionReturn(PETSC_SUCCESS);
  }
  *found = (kernels_method_info){.name = NULL};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsJoinKey(const char* group, const char* rest, char key[longest_key]) {
  PetscFunctionBegin;
  PetscCheck(snprintf(key, longest_key, "%s%s", group, rest) < longest_key, PETSC_COMM_SELF,
             PETSC_ERR_ARG_SIZ, "the libkernels option %s%s is nested too deeply", group, rest);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsGetName(kernels_settings settings, const char* group, const char* key,
                              char name[longest_key]) {
  char whole_key[longest_key];
  const char* value = NULL;

  PetscFunctionBegin;
  PetscCall(KernelsJoinKey(group, key, whole_key));
  KernelsCall(kernels_settings_get(settings, whole_key, &value));
  PetscCall(PetscStrncpy(name, value, longest_key));
  PetscFunctionReturn(PETSC_SUCCESS);
}
