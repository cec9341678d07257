/* MAGMA's interface, provided by Lapilli. What is not declared here is not provided.
 * docs/magma.md says where the behaviour differs. */
#ifndef MAGMA_V2_H
#define MAGMA_V2_H

#include "magma_auxiliary.h"
#include "magma_types.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define MAGMA_TEMPLATE "magma_typed.h"
#include "magma_each_type.h"

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
