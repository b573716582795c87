#include "catalog/table_name.h"

#include "core/base/names.h"

namespace hayfork {

std::string TableName::Key() const { return AsciiLower(schema) + '\0' + AsciiLower(name); }

std::string TableName::ToString() const {
  return SameName(schema, kDefaultSchema) ? name : schema + "." + name;
}

std::string TableName::ToSql() const {
  return (SameName(schema, kDefaultSchema) ? "" : Quote(schema, '"') + ".") + Quote(name, '"');
}

}  // namespace hayfork
