#include "options.h"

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

typedef struct {
  const OptionFamily* family;
  kernels_settings before, now;
} Reading;

/* "inner.amg.cycle" gives "-pc_kernels_inner_amg_cycle". */
static PetscErrorCode NameOption(const OptionFamily* family, const char* key,
                                 char name[longest_key]) {
  PetscFunctionBegin;
  PetscCall(
      KernelsJoinKey(family->prefix, strcmp(key, family->type_key) == 0 ? "type" : key, name));
  for (char* dot = strchr(name, '.'); dot; dot = strchr(dot, '.')) *dot = '_';
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A word's case does not matter, as in PETSc's own lists. */
static PetscErrorCode RespellWord(kernels_text_list words, const char** value) {
  PetscBool is_same = PETSC_FALSE;

  PetscFunctionBegin;
  for (int i = 0; i < words.count && !is_same; ++i) {
    PetscCall(PetscStrcasecmp(words.texts[i], *value, &is_same));
    if (is_same) *value = words.texts[i];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* All but flags are read as text, so that the library judges the range and no digit is lost to
 * PetscReal. */
static PetscErrorCode ReadOption(OptionItems PetscOptionsObject, const Reading* reading,
                                 const char* key, const kernels_option_info* option) {
  char name[longest_key], typed[longest_key] = "", help[1024];
  const char* value = NULL;
  PetscBool is_typed = PETSC_FALSE;
  int was_given = 0;

  PetscFunctionBegin;
  PetscCall(NameOption(reading->family, key, name));
  KernelsCall(kernels_settings_has(reading->before, key, &was_given));
  KernelsCall(kernels_settings_get(reading->before, key, &value));
  if (option->kind == KERNELS_FLAG_OPTION) {
    PetscBool is_on = (PetscBool)(strcmp(value, "true") == 0);
    PetscCall(PetscOptionsBool(name, option->help, NULL, is_on, &is_on, &is_typed));
    value = is_on ? "true" : "false";
  } else {
    PetscCall(PetscSNPrintf(help, sizeof help, "%s; %s", option->help, option->range));
    PetscCall(PetscOptionsString(name, help, NULL, value, typed, sizeof typed, &is_typed));
    if (is_typed) value = typed;
    PetscCall(RespellWord(option->words, &value));
  }
  if (!is_typed && !was_given) PetscFunctionReturn(PETSC_SUCCESS);
  const kernels_status status = kernels_settings_set(reading->now, key, value);
  PetscCheck(status == KERNELS_SUCCESS, PETSC_COMM_SELF, KernelsErrorCode(status), "-%s%s: %s",
             PetscOptionsObject->prefix ? PetscOptionsObject->prefix : "", name + 1,
             kernels_error_message());
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode IsMethodAmong(const Reading* reading, const char* group, const char* key,
                                    kernels_text_list methods, PetscBool* is_among) {
  const OptionFamily* const family = reading->family;
  char name[longest_key];

  PetscFunctionBegin;
  PetscCall(KernelsGetName(reading->now, group, key, name));
  const PetscBool is_usual =
      (PetscBool)(!*group && strcmp(key, family->type_key) == 0 && strcmp(name, "auto") == 0);
  *is_among = KernelsIsListed(methods, is_usual ? family->usual_type : name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode IsTaken(const Reading* reading, const char* group,
                              const kernels_option_info* option, PetscBool* is_taken) {
  const OptionFamily* const family = reading->family;

  PetscFunctionBegin;
  if (option->solvers.count == 0 && option->preconditioners.count == 0) {
    *is_taken =
        (PetscBool)(*group ||
                    (!family->has_one_type && strcmp(option->key, family->type_key) == 0) ||
                    (family->reads_general_option && family->reads_general_option(option->key)));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(IsMethodAmong(reading, group, "solver", option->solvers, is_taken));
  if (!*is_taken)
    PetscCall(IsMethodAmong(reading, group, "preconditioner", option->preconditioners, is_taken));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The catalogue begins with the two names, on which the other options depend. */
/* NOLINTNEXTLINE(misc-no-recursion): groups nest */
static PetscErrorCode ReadGroup(OptionItems PetscOptionsObject, const Reading* reading,
                                const char* group) {
  int count = 0;

  PetscFunctionBegin;
  KernelsCall(kernels_option_count(&count));
  for (int i = 0; i < count; ++i) {
    kernels_option_info option;
    PetscBool is_taken = PETSC_FALSE;
    char key[longest_key], nested[longest_key];
    KernelsCall(kernels_option_get_info(i, &option));
    PetscCall(IsTaken(reading, group, &option, &is_taken));
    if (!is_taken) continue;
    PetscCall(KernelsJoinKey(group, option.key, key));
    if (option.kind == KERNELS_GROUP_OPTION) {
      PetscOptionsHeadBegin(PetscOptionsObject, option.help);
      PetscCall(KernelsJoinKey(key, ".", nested));
      PetscCall(ReadGroup(PetscOptionsObject, reading, nested));
    } else {
      PetscCall(ReadOption(PetscOptionsObject, reading, key, &option));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsReadOptions(OptionItems PetscOptionsObject, const OptionFamily* family,
                                  kernels_settings* settings, PetscBool* have_changed) {
  Reading reading = {family, *settings, NULL};
  const char *before = NULL, *now = NULL;

  PetscFunctionBegin;
  KernelsCall(kernels_settings_create(&reading.now));
  if (family->has_one_type)
    KernelsCall(kernels_settings_set(reading.now, family->type_key, family->usual_type));
  const PetscErrorCode code = ReadGroup(PetscOptionsObject, &reading, "");
  if (code) KernelsCall(kernels_settings_destroy(reading.now));
  PetscCall(code);
  KernelsCall(kernels_settings_describe(reading.before, &before));
  KernelsCall(kernels_settings_describe(reading.now, &now));
  *have_changed = (PetscBool)(strcmp(before, now) != 0);
  *settings = reading.now;
  KernelsCall(kernels_settings_destroy(reading.before));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsViewOptions(const OptionFamily* family, kernels_settings settings,
                                  PetscViewer viewer) {
  const char* line = NULL;

  PetscFunctionBegin;
  KernelsCall(kernels_settings_describe(settings, &line));
  for (; *line; line = strchr(line, '\n') + 1) {
    char key[longest_key], name[longest_key];
    const char* const value = strchr(line, '=') + 1;
    PetscCall(PetscSNPrintf(key, sizeof key, "%.*s", (int)(value - 1 - line), line));
    if (strcmp(key, family->type_key) == 0) continue;
    PetscCall(NameOption(family, key, name));
    PetscCall(
        PetscViewerASCIIPrintf(viewer, "  %s %.*s\n", name, (int)strcspn(value, "\n"), value));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsViewLines(const char* text, PetscViewer viewer) {
  PetscFunctionBegin;
  while (*text) {
    const size_t length = strcspn(text, "\n");
    PetscCall(PetscViewerASCIIPrintf(viewer, "    %.*s\n", (int)length, text));
    text += length + (text[length] ? 1 : 0);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
