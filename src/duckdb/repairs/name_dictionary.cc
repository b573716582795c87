#include <duckdb/common/vector/dictionary_vector.hpp>

#include "duckdb/repairs/repairs.h"
#include "duckdb/repairs/unwrap.h"

namespace hayfork {

void NameDictionary(const duckdb::cxx::Vector& column, uint64_t number) {
  duckdb::Vector& own = *Unwrap<duckdb_v2_vector_handle>(column);
  if (own.GetVectorType() != duckdb::VectorType::DICTIONARY_VECTOR) return;
  auto& dictionary = own.BufferMutable().Cast<duckdb::DictionaryBuffer>();
  dictionary.SetDictionaryId("hayfork " + std::to_string(number));
}

}  // namespace hayfork
