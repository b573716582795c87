#pragma once

#include <memory>

#include "core/index/bloom/filter_format.h"

namespace hayfork::packs {

std::unique_ptr<FilterMaker> MakeGramFilterMaker(const SectionPlan& plan);

}  // namespace hayfork::packs
