/* Whatever PETSc does to a matrix, our type multiplies as its twin in AIJ does. */
#include <string.h>

#include "checks.h"

enum { side = 12 };

static PetscErrorCode Multiply(Mat A, int form, Vec* result) {
  Vec x = NULL, y = NULL;

  PetscFunctionBegin;
  PetscCall(MakeVectors(A, &x, &y));
  PetscCall(MatMult(A, x, y));
  PetscCall(VecDuplicate(form < 3 ? y : x, result));
  PetscCall(VecSet(*result, 3));
  if (form == 0) PetscCall(VecCopy(y, *result));
  if (form == 1) PetscCall(MatMultAdd(A, x, y, *result));
  if (form == 2) PetscCall(MatMultAdd(A, x, *result, *result));
  if (form == 3) PetscCall(MatMultTranspose(A, y, *result));
  if (form == 4) PetscCall(MatMultTransposeAdd(A, y, x, *result));
  if (form == 5) PetscCall(MatMultTransposeAdd(A, y, *result, *result));
  if (form == 6) PetscCall(MatMultHermitianTranspose(A, y, *result));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExpectSameProducts(Mat twins[2], const char* what) {
  PetscFunctionBegin;
  for (int form = 0; form < 7; ++form) {
    Vec results[2];
    for (int i = 0; i < 2; ++i) PetscCall(Multiply(twins[i], form, &results[i]));
    PetscCall(ExpectClose(results[0], results[1], 1e-13, what));
    for (int i = 0; i < 2; ++i) PetscCall(VecDestroy(&results[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Insert(Mat A, PetscInt row, PetscInt column) {
  PetscFunctionBegin;
  PetscCall(MatSetValue(A, row, column, 0.5, ADD_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Change(Mat A, const char* how) {
  const PetscInt row = side * side / 2;
  Mat other = NULL;
  Vec x = NULL;

  PetscFunctionBegin;
  PetscCall(MakeVectors(A, &x, NULL));
  PetscCall(MakeStencil(PETSC_COMM_WORLD, MATAIJ, side, 0.7, &other));
  if (!strcmp(how, "scale")) PetscCall(MatScale(A, 1.5));
  if (!strcmp(how, "shift")) PetscCall(MatShift(A, 0.25));
  if (!strcmp(how, "scale rows")) PetscCall(MatDiagonalScale(A, x, NULL));
  if (!strcmp(how, "scale columns")) PetscCall(MatDiagonalScale(A, NULL, x));
  if (!strcmp(how, "set the diagonal")) PetscCall(MatDiagonalSet(A, x, INSERT_VALUES));
  if (!strcmp(how, "add to an entry")) PetscCall(Insert(A, row, row - side));
  if (!strcmp(how, "add a matrix")) PetscCall(MatAXPY(A, 2, other, SAME_NONZERO_PATTERN));
  if (!strcmp(how, "copy")) PetscCall(MatCopy(other, A, SAME_NONZERO_PATTERN));
  if (!strcmp(how, "conjugate")) PetscCall(MatConjugate(A));
  if (!strcmp(how, "real part")) PetscCall(MatRealPart(A));
  if (!strcmp(how, "imaginary part")) PetscCall(MatImaginaryPart(A));
  if (!strcmp(how, "zero")) PetscCall(MatZeroEntries(A));
  if (!strcmp(how, "zero rows and columns"))
    PetscCall(MatZeroRowsColumns(A, 1, &row, 2, NULL, NULL));
  if (!strcmp(how, "store")) PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
  if (!strcmp(how, "store")) PetscCall(MatStoreValues(A));
  if (!strcmp(how, "retrieve")) PetscCall(MatRetrieveValues(A));
  if (!strcmp(how, "retrieve")) PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATIONS, PETSC_TRUE));
  if (!strcmp(how, "drop a row")) PetscCall(MatZeroRows(A, 1, &row, 2, NULL, NULL));
  if (!strcmp(how, "a near entry")) PetscCall(Insert(A, 0, 3));
  if (!strcmp(how, "a far entry")) PetscCall(Insert(A, 0, side * side - 1));
  if (!strcmp(how, "transpose")) PetscCall(MatTranspose(A, MAT_INPLACE_MATRIX, &A));
  if (!strcmp(how, "add another pattern"))
    PetscCall(MatAXPY(A, 2, other, DIFFERENT_NONZERO_PATTERN));
  PetscCall(MatDestroy(&other));
  PetscCall(VecDestroy(&x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckChanges(Mat twins[2]) {
  static const char* const of_values[] = {"scale",
                                          "shift",
                                          "store",
                                          "scale rows",
                                          "scale columns",
                                          "retrieve",
                                          "set the diagonal",
                                          "add to an entry",
                                          "add a matrix",
                                          "conjugate",
                                          "real part",
                                          "zero rows and columns",
                                          "imaginary part",
                                          "zero",
                                          "copy"};
  static const char* const of_pattern[] = {"drop a row", "a near entry", "a far entry", "transpose",
                                           "add another pattern"};

  PetscFunctionBegin;
  PetscCall(ExpectSameProducts(twins, "at first"));
  PetscCall(ForgetEvents());
  PetscCall(ExpectSameProducts(twins, "again"));
  PetscCall(ExpectEvents("KernelsMatUpdate", 0, 0, "without a change"));
  PetscCall(ForgetEvents());
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(of_values); ++k) {
    for (int i = 0; i < 2; ++i) PetscCall(Change(twins[i], of_values[k]));
    PetscCall(ExpectSameProducts(twins, of_values[k]));
    PetscCall(ExpectEvents("KernelsMatPlan", 0, 0, of_values[k]));
    PetscCall(ExpectEvents("KernelsMatMult", 13, 26, of_values[k]));
  }
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(of_pattern); ++k) {
    for (int i = 0; i < 2; ++i) PetscCall(Change(twins[i], of_pattern[k]));
    PetscCall(ExpectSameProducts(twins, of_pattern[k]));
    PetscCall(ExpectEvents("KernelsMatMult", 13, 26, of_pattern[k]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Makes a matrix from A, and with MAT_REUSE_MATRIX fills it again. */
static PetscErrorCode Derive(Mat A, const char* how, MatReuse reuse, Mat* result) {
  PetscInt first = 0, end = 0;
  Mat dense = NULL, transposed = NULL;
  IS rows = NULL;

  PetscFunctionBegin;
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  PetscCall(ISCreateStride(PETSC_COMM_WORLD, first == 0 ? end / 2 : 0, 0, 2, &rows));
  PetscCall(MatConvert(A, MATDENSE, MAT_INITIAL_MATRIX, &dense));
  PetscCall(MatCreateTranspose(A, &transposed));
  if (!strcmp(how, "square")) PetscCall(MatMatMult(A, A, reuse, PETSC_DEFAULT, result));
  if (!strcmp(how, "triple")) PetscCall(MatPtAP(A, A, reuse, PETSC_DEFAULT, result));
  if (!strcmp(how, "transpose")) PetscCall(MatTranspose(A, reuse, result));
  if (!strcmp(how, "one rank's rows")) PetscCall(MatCreateSubMatrix(A, rows, NULL, reuse, result));
  if (!strcmp(how, "aij")) PetscCall(MatConvert(A, MATAIJ, reuse, result));
  if (strstr(how, "times")) {
    Mat other = strstr(how, "dense") ? dense : transposed;
    PetscCall(MatDestroy(result));
    PetscCall(MatMatMult(how[0] == 't' ? A : other, how[0] == 't' ? other : A, MAT_INITIAL_MATRIX,
                         PETSC_DEFAULT, result));
  }
  PetscCall(MatDestroy(&transposed));
  PetscCall(MatDestroy(&dense));
  PetscCall(ISDestroy(&rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckDerived(Mat twins[2]) {
  static const char* const ways[] = {
      "square",      "triple",      "transpose",         "one rank's rows",  "aij",
      "dense times", "times dense", "a transpose times", "times a transpose"};
  PetscMPIInt ranks = 1;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  /* The parallel AIJ of PETSc 3.18 lacks the last. */
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(ways) - (ranks > 1 ? 1 : 0); ++k) {
    Mat results[2] = {NULL, NULL};
    for (int turn = 0; turn < 2; ++turn) {
      for (int i = 0; i < 2; ++i) {
        PetscCall(MatShift(twins[i], 0.5));
        PetscCall(
            Derive(twins[i], ways[k], turn ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, &results[i]));
      }
      PetscCall(ForgetEvents());
      PetscCall(ExpectSameProducts(results, ways[k]));
      if (!strstr(ways[k], "dense") && !strstr(ways[k], "rank"))
        PetscCall(ExpectEvents("KernelsMatMult", 13, 26, ways[k]));
    }
    for (int i = 0; i < 2; ++i) PetscCall(MatDestroy(&results[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckConversions(Mat aij) {
  Mat twins[2] = {NULL, aij}, copy = NULL;

  PetscFunctionBegin;
  PetscCall(MatConvert(aij, "aijkernels", MAT_INITIAL_MATRIX, &copy));
  PetscCall(MatDuplicate(copy, MAT_COPY_VALUES, &twins[0]));
  PetscCall(MatDestroy(&copy));
  for (int turn = 0; turn < 6; ++turn) {
    const int least = turn == 4 ? 0 : 13;
    PetscCall(ForgetEvents());
    PetscCall(ExpectSameProducts(twins, "converted"));
    PetscCall(ExpectEvents("KernelsMatMult", least, 2 * least, "converted"));
    if (turn == 0) PetscCall(MatConvert(twins[0], MATAIJ, MAT_INPLACE_MATRIX, &twins[0]));
    if (turn == 1) PetscCall(MatSetType(twins[0], MATAIJ));
    if (turn == 2) PetscCall(MatSetType(twins[0], "aijkernels"));
    if (turn == 3) PetscCall(MatConvert(twins[0], MATDENSE, MAT_INPLACE_MATRIX, &twins[0]));
    if (turn == 4) PetscCall(MatConvert(twins[0], "aijkernels", MAT_INPLACE_MATRIX, &twins[0]));
  }
  PetscCall(MatDestroy(&twins[0]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CheckMatrices(void) {
  PetscErrorCode (*const checks[])(Mat[2]) = {CheckChanges, CheckDerived};

  PetscFunctionBegin;
  for (int k = 0; k < 2; ++k) {
    Mat twins[2];
    PetscCall(MakeStencil(PETSC_COMM_WORLD, "aijkernels", side, 0.3, &twins[0]));
    PetscCall(MakeStencil(PETSC_COMM_WORLD, MATAIJ, side, 0.3, &twins[1]));
    PetscCall(checks[k](twins));
    PetscCall(CheckConversions(twins[1]));
    for (int i = 0; i < 2; ++i) PetscCall(MatDestroy(&twins[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
