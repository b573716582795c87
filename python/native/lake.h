// Binds what hayfork.spark needs: tables of files that are read without SQL, in slices that can be
// sent to other processes.

#pragma once

#include "errors.h"

namespace hayfork::python {

void BindLake(nb::module_& module);

}  // namespace hayfork::python
