/* What the library needs from other ranks, by PETSc's star forests and its communicator. */
#include <petscsf.h>
#include <stdlib.h>

#include "plugin.h"

static int GatherAll(void* object, const void* own, size_t bytes, void* all) {
  return MPI_Allgather((void*)own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE,
                       PetscObjectComm((PetscObject)object));
}

/* What a sender tells its receiver. */
typedef struct {
  PetscInt rank, first, items;
} Message;

static int ByRank(const void* a, const void* b) {
  return (int)(((const Message*)a)->rank - ((const Message*)b)->rank);
}

/* The roots are the items that this rank sends, and the leaves those that it receives. */
static PetscErrorCode MakeForest(MPI_Comm comm, PetscInt roots, PetscMPIInt count,
                                 const Message* messages, PetscSF* forest) {
  PetscSFNode* sources = NULL;
  PetscInt64 leaves = 0;

  PetscFunctionBegin;
  for (PetscMPIInt m = 0; m < count; ++m) leaves += messages[m].items;
  PetscCheck(leaves <= PETSC_MAX_INT, PETSC_COMM_SELF, PETSC_ERR_INT_OVERFLOW,
             "A coarse level has too many entries for one rank");
  PetscCall(PetscMalloc1(leaves, &sources));
  for (PetscInt m = 0, leaf = 0; m < count; ++m) {
    for (PetscInt i = 0; i < messages[m].items; ++i, ++leaf) {
      sources[leaf].rank = messages[m].rank;
      sources[leaf].index = messages[m].first + i;
    }
  }
  PetscCall(PetscSFCreate(comm, forest));
  PetscCall(PetscSFSetType(*forest, PETSCSFBASIC));
  PetscCall(PetscSFSetGraph(*forest, roots, (PetscInt)leaves, NULL, PETSC_OWN_POINTER, sources,
                            PETSC_OWN_POINTER));
  PetscCall(PetscSFSetUp(*forest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MakeRoute(MPI_Comm comm, int sent_count, const kernels_route_part* sent,
                                int* received_count, kernels_route_part* received,
                                PetscSF* forest) {
  PetscMPIInt rank = 0, *receivers = NULL, *senders = NULL;
  Message *out = NULL, *in = NULL;
  PetscInt roots = 0;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCall(PetscMalloc2(sent_count, &receivers, sent_count, &out));
  for (int m = 0; m < sent_count; ++m) {
    receivers[m] = sent[m].rank;
    out[m] = (Message){rank, roots, (PetscInt)sent[m].items};
    roots += out[m].items;
  }
  PetscCall(PetscCommBuildTwoSided(comm, sizeof(Message) / sizeof(PetscInt), MPIU_INT, sent_count,
                                   receivers, out, received_count, &senders, (void*)&in));
  if (!in) *received_count = 0;
  if (in) qsort(in, (size_t)*received_count, sizeof *in, ByRank);
  for (int m = 0; m < *received_count; ++m)
    received[m] = (kernels_route_part){(int)in[m].rank, in[m].items};
  PetscCall(MakeForest(comm, roots, *received_count, in, forest));
  PetscCall(PetscFree2(receivers, out));
  PetscCall(PetscFree(senders));
  PetscCall(PetscFree(in));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int Connect(void* object, int sent_count, const kernels_route_part* sent,
                   int* received_count, kernels_route_part* received, void** route) {
  return (int)MakeRoute(PetscObjectComm((PetscObject)object), sent_count, sent, received_count,
                        received, (PetscSF*)route);
}

/* The library's items are whole words. */
static PetscErrorCode Move(PetscSF forest, int backward, size_t item_bytes, const void* from,
                           void* to) {
  MPI_Datatype item;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Type_contiguous((int)(item_bytes / sizeof(int)), MPI_INT, &item));
  PetscCallMPI(MPI_Type_commit(&item));
  PetscCall((backward ? PetscSFReduceWithMemTypeBegin : PetscSFBcastWithMemTypeBegin)(
      forest, item, PETSC_MEMTYPE_HOST, from, PETSC_MEMTYPE_HOST, to, MPI_REPLACE));
  PetscCall((backward ? PetscSFReduceEnd : PetscSFBcastEnd)(forest, item, from, to, MPI_REPLACE));
  PetscCallMPI(MPI_Type_free(&item));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int Send(void* object PETSC_UNUSED, void* route, int backward, size_t item_bytes,
                const void* from, void* to) {
  return (int)Move(route, backward, item_bytes, from, to);
}

static void Disconnect(void* object PETSC_UNUSED, void* route) {
  PetscSF forest = route;
  PetscCallVoid(PetscSFDestroy(&forest));
}

PetscErrorCode KernelsGetCommunicator(PetscObject object, kernels_communicator* ranks) {
  PetscFunctionBegin;
  *ranks = (kernels_communicator){object, 0, 0, GatherAll, Connect, Send, Disconnect};
  PetscCallMPI(MPI_Comm_rank(PetscObjectComm(object), &ranks->rank));
  PetscCallMPI(MPI_Comm_size(PetscObjectComm(object), &ranks->size));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int KernelsSumAcrossRanks(void* object, double* sums, int64_t count) {
  return MPI_Allreduce(MPI_IN_PLACE, sums, (int)count, MPI_DOUBLE, MPI_SUM,
                       PetscObjectComm((PetscObject)object));
}

PetscErrorCode KernelsAgree(PetscObject object, PetscErrorCode code) {
  MPI_Comm comm = PetscObjectComm(object);
  PetscMPIInt rank = 0, size = 0;
  struct {
    PetscErrorCode code;
    char message[1024];
  } first = {code, ""};

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscMPIInt failed_rank = code ? rank : size;
  if (size > 1) PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &failed_rank, 1, MPI_INT, MPI_MIN, comm));
  if (failed_rank == size) PetscFunctionReturn(PETSC_SUCCESS);
  if (code) {
    const char* text = NULL;
    /* Older releases take no const. */
    /* NOLINTNEXTLINE(bugprone-multi-level-implicit-pointer-conversion) */
    PetscCall(PetscErrorMessage(code, NULL, (void*)&text));
    snprintf(first.message, sizeof first.message, "%s", text);
  }
  PetscCallMPI(MPI_Bcast(&first, sizeof first, MPI_BYTE, failed_rank, comm));
  PetscCall(code);
  SETERRQ(PETSC_COMM_SELF, first.code, "Rank %d has failed: %s", failed_rank, first.message);
}
