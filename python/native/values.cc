#include "values.h"

#include <datetime.h>

#include <array>
#include <charconv>
#include <chrono>
#include <vector>

#include <arrow/api.h>
#include <fmt/format.h>

#include "core/predicate/sql_type.h"
#include "core/table/gather.h"

namespace hayfork::python {
namespace {

using arrow::Type;
using Objects = std::vector<nb::object>;

constexpr int64_t kMicrosInSecond = 1'000'000;
constexpr int64_t kSecondsInDay = 86'400;
constexpr int64_t kMicrosInDay = kSecondsInDay * kMicrosInSecond;
/// Python's first and last day, counted from 1970.
constexpr int64_t kFirstDay = -719'162;
constexpr int64_t kLastDay = 2'932'896;

nb::handle decimal_type;
nb::handle exact_module;

/// `value`, or if `part` is not zero, a subclass from hayfork._exact that also keeps that.
nb::object Keeping(const char* maker, nb::object value, int64_t part) {
  return part == 0 ? std::move(value) : exact_module.attr(maker)(value, part);
}

template <typename T>
T StoredAt(const ColumnView& view, int64_t row) {
  T value;
  std::memcpy(&value, view.Stored(row), sizeof(value));
  return value;
}

/// The quotient rounded down, and a remainder that is never negative.
std::pair<int64_t, int64_t> FloorDivide(int64_t number, int64_t divisor) {
  const int64_t rest = number % divisor;
  return {number / divisor - (rest < 0 ? 1 : 0), rest < 0 ? rest + divisor : rest};
}

struct Day {
  explicit Day(int64_t days) {
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
    year = static_cast<int>(date.year());
    month = static_cast<int>(static_cast<unsigned>(date.month()));
    day = static_cast<int>(static_cast<unsigned>(date.day()));
  }
  int year, month, day;
};

struct Clock {
  explicit Clock(int64_t micros)
      : hour(static_cast<int>(micros / kMicrosInSecond / 3600)),
        minute(static_cast<int>(micros / kMicrosInSecond / 60 % 60)),
        second(static_cast<int>(micros / kMicrosInSecond % 60)),
        micro(static_cast<int>(micros % kMicrosInSecond)) {}
  int hour, minute, second, micro;
};

/// Makes the values of one type without children.
class FlatValues {
 public:
  FlatValues(const arrow::DataType& type, const std::string& column)
      : type_(type), id_(type.id()), column_(column) {
    if (id_ == Type::EXTENSION) {
      extension_ = ExtensionSqlName(static_cast<const arrow::ExtensionType&>(type));
      if (extension_ == "UUID") maker_ = nb::module_::import_("uuid").attr("UUID");
    } else if (id_ == Type::TIMESTAMP) {
      const std::string& zone = static_cast<const arrow::TimestampType&>(type).timezone();
      if (zone == "UTC") {
        zone_ = nb::borrow(PyDateTime_TimeZone_UTC);
      } else if (!zone.empty()) {
        zone_ = nb::module_::import_("hayfork._inputs").attr("time_zone")(zone.c_str());
      }
    }
  }

  nb::object operator()(const ColumnView& view, int64_t row) const {
    if (view.IsNull(row)) return nb::none();
    const auto count = [&] { return static_cast<int64_t>(view.Word(row) ^ kSignBit); };
    // clang-format off
    switch (id_) {
      case Type::NA: return nb::none();
      case Type::BOOL: return nb::bool_(count() != 0);
      case Type::UINT64: return Owned(PyLong_FromUnsignedLongLong(view.Word(row)));
      case Type::FLOAT: return Owned(PyFloat_FromDouble(StoredAt<float>(view, row)));
      case Type::DOUBLE: return Owned(PyFloat_FromDouble(StoredAt<double>(view, row)));
      case Type::DECIMAL128: return Decimal(StoredAt<Int128>(view, row));
      case Type::STRING: return Text(view.Bytes(row));
      case Type::BINARY: return Blob(view.Bytes(row));
      case Type::DATE32: return Date(count());
      case Type::TIME64: return Time(count());
      case Type::TIMESTAMP: return Timestamp(count());
      case Type::INTERVAL_MONTH_DAY_NANO: return Interval(view, row);
      case Type::EXTENSION: return Extension(view, row);
      default: break;
    }
    // clang-format on
    if (!arrow::is_integer(id_)) OutOfRange();
    return Owned(PyLong_FromLongLong(count()));
  }

 private:
  [[noreturn]] void OutOfRange() const {
    Raise("DataError", fmt::format("column \"{}\" has a {} that Python's types cannot hold; cast "
                                   "it to VARCHAR, or read the result as Arrow",
                                   column_, SqlTypeName(type_)));
  }

  static nb::object Text(std::string_view text) {
    return Owned(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), nullptr));
  }
  static nb::object Blob(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }

  template <typename Integer>
  static nb::object WideInteger(Integer number) {
    if (const auto narrow = static_cast<int64_t>(number);
        narrow >= 0 && Integer(narrow) == number) {
      return Owned(PyLong_FromLongLong(narrow));
    }
    return Owned(PyLong_FromString(fmt::format("{}", number).c_str(), nullptr, 10));
  }

  nb::object Decimal(Int128 digits) const {
    const auto& type = static_cast<const arrow::DecimalType&>(type_);
    // So arrives a HUGEINT, and thus every sum of integers.
    if (type.scale() == 0 && type.precision() == 38) return WideInteger(digits);
    std::array<char, 48> text;
    char* end = digits == static_cast<int64_t>(digits)
                    ? std::to_chars(text.begin(), text.end(), static_cast<int64_t>(digits)).ptr
                    : fmt::format_to(text.data(), "{}", digits);
    *end++ = 'E';
    end = std::to_chars(end, text.end(), -type.scale()).ptr;
    return Owned(PyObject_CallOneArg(decimal_type.ptr(), Text({text.data(), end}).ptr()));
  }

  nb::object Date(int64_t days) const {
    if (std::abs(days) == INT32_MAX) days = days > 0 ? kLastDay : kFirstDay;  // infinity
    if (days < kFirstDay || days > kLastDay) OutOfRange();
    const Day date(days);
    return Owned(PyDate_FromDate(date.year, date.month, date.day));
  }

  nb::object Time(int64_t count) const {
    const bool nanos = static_cast<const arrow::TimeType&>(type_).unit() == arrow::TimeUnit::NANO;
    if (!nanos) return TimeOfDay(count, Py_None);
    return Keeping("with_nanosecond", TimeOfDay(count / 1000, Py_None), count % 1000);
  }

  nb::object TimeOfDay(int64_t micros, PyObject* zone) const {
    if (micros < 0 || micros >= kMicrosInDay) OutOfRange();
    const Clock at(micros);
    return Owned(PyDateTimeAPI->Time_FromTime(at.hour, at.minute, at.second, at.micro, zone,
                                              PyDateTimeAPI->TimeType));
  }

  nb::object Timestamp(int64_t count) const {
    constexpr std::array<int64_t, 4> kInSecond = {1, 1'000, 1'000'000, 1'000'000'000};
    const int64_t in_second = kInSecond[static_cast<const arrow::TimestampType&>(type_).unit()];
    auto [days, rest] = FloorDivide(count, kSecondsInDay * in_second);
    int64_t micros =
        in_second > kMicrosInSecond ? rest / 1000 : rest * (kMicrosInSecond / in_second);
    const bool infinite = count == INT64_MAX || count == -INT64_MAX;
    if (infinite) {
      days = count > 0 ? kLastDay : kFirstDay;
      micros = count > 0 ? kMicrosInDay - 1 : 0;
    }
    if (days < kFirstDay || days > kLastDay) OutOfRange();
    const Day date(days);
    const Clock at(micros);
    nb::object moment = Owned(PyDateTimeAPI->DateTime_FromDateAndTime(
        date.year, date.month, date.day, at.hour, at.minute, at.second, at.micro,
        zone_.is_valid() ? PyDateTime_TimeZone_UTC : Py_None, PyDateTimeAPI->DateTimeType));
    // On the first and last day, the local time might not be one of Python's.
    const bool stays_utc = days == kFirstDay || days == kLastDay;
    if (zone_.is_valid() && !zone_.is(PyDateTime_TimeZone_UTC) && !stays_utc) {
      moment = moment.attr("astimezone")(zone_);
    }
    const bool has_nanos = in_second > kMicrosInSecond && !infinite;
    return Keeping("with_nanosecond", std::move(moment), has_nanos ? rest % 1000 : 0);
  }

  /// A month counts as 30 days, as it does when SQL compares intervals.
  nb::object Interval(const ColumnView& view, int64_t row) const {
    constexpr int64_t kMostDays = 999'999'999;
    const auto interval = StoredAt<arrow::MonthDayNanoIntervalType::MonthDayNanos>(view, row);
    auto [days, micros] = FloorDivide(interval.nanoseconds / 1000, kMicrosInDay);
    days += int64_t{interval.months} * 30 + interval.days;
    if (std::abs(days) > kMostDays) OutOfRange();
    nb::object span =
        Owned(PyDelta_FromDSU(static_cast<int>(days), static_cast<int>(micros / kMicrosInSecond),
                              static_cast<int>(micros % kMicrosInSecond)));
    return Keeping("with_months", std::move(span), interval.months);
  }

  nb::object Extension(const ColumnView& view, int64_t row) const {
    if (extension_ == "JSON") return Text(view.Bytes(row));
    if (extension_ == "UUID") return maker_(nb::none(), Blob(view.Bytes(row)));
    if (extension_ == "UHUGEINT") return WideInteger(StoredAt<UInt128>(view, row));
    if (extension_ != "TIME WITH TIME ZONE") OutOfRange();
    // 40 bits of microseconds, then 24 that count down from the greatest offset in seconds.
    constexpr int kGreatestOffset = 16 * 3600 - 1;
    const auto bits = StoredAt<uint64_t>(view, row);
    const int offset = kGreatestOffset - static_cast<int>(bits & 0xFFFFFF);
    const nb::object zone =
        Owned(PyTimeZone_FromOffset(Owned(PyDelta_FromDSU(0, offset, 0)).ptr()));
    return TimeOfDay(static_cast<int64_t>(bits >> 24), zone.ptr());
  }

  const arrow::DataType& type_;
  Type::type id_;
  const std::string& column_;
  std::string extension_;
  nb::object maker_;
  nb::object zone_;
};

/// Makes the values of whole arrays, of any type.
class ArrayValues {
 public:
  explicit ArrayValues(const std::string& column) : column_(column) {}

  Objects operator()(const arrow::Array& array) const {
    Objects values(array.length());
    if (!arrow::is_nested(array.type_id())) {
      const FlatValues flat(*array.type(), column_);
      const ColumnView view(*array.data());
      for (int64_t i = 0; i < array.length(); ++i) values[i] = flat(view, i);
      return values;
    }
    for (int64_t i = 0; i < array.length(); ++i) {
      values[i] = array.IsNull(i) ? nb::none() : Nested(array, i);
    }
    return values;
  }

 private:
  nb::object Nested(const arrow::Array& array, int64_t row) const {
    switch (array.type_id()) {
      case Type::STRUCT: {
        nb::dict members;
        for (int i = 0; i < array.num_fields(); ++i) {
          const std::string& name = array.type()->field(i)->name();
          members[nb::str(name.data(), name.size())] =
              One(*static_cast<const arrow::StructArray&>(array).field(i), row);
        }
        return members;
      }
      case Type::SPARSE_UNION: {
        const auto& choices = static_cast<const arrow::SparseUnionArray&>(array);
        return One(*choices.field(choices.child_id(row)), row);
      }
      case Type::MAP:
        return Map(*static_cast<const arrow::MapArray&>(array).value_slice(row));
      case Type::FIXED_SIZE_LIST:
        return List(*static_cast<const arrow::FixedSizeListArray&>(array).value_slice(row));
      default:
        return List(*static_cast<const arrow::ListArray&>(array).value_slice(row));
    }
  }

  nb::object One(const arrow::Array& array, int64_t row) const {
    if (arrow::is_nested(array.type_id()))
      return array.IsNull(row) ? nb::none() : Nested(array, row);
    return FlatValues(*array.type(), column_)(ColumnView(*array.data()), row);
  }

  nb::object List(const arrow::Array& items) const {
    nb::list list;
    for (const nb::object& item : (*this)(items)) list.append(item);
    return list;
  }

  /// A dict; or a list of pairs when the keys are nested, since Python could not hash those.
  nb::object Map(const arrow::Array& entries) const {
    const auto& pairs = static_cast<const arrow::StructArray&>(entries);
    const Objects keys = (*this)(*pairs.field(0));
    const Objects items = (*this)(*pairs.field(1));
    nb::list list;
    for (size_t i = 0; i < keys.size(); ++i) list.append(nb::make_tuple(keys[i], items[i]));
    if (arrow::is_nested(pairs.field(0)->type_id())) return list;
    return nb::handle(reinterpret_cast<PyObject*>(&PyDict_Type))(list);
  }

  const std::string& column_;
};

}  // namespace

std::optional<int32_t> DaysOfDate(PyObject* object) {
  if (!PyDate_CheckExact(object)) return std::nullopt;
  const std::chrono::sys_days day = std::chrono::year(PyDateTime_GET_YEAR(object)) /
                                    PyDateTime_GET_MONTH(object) / PyDateTime_GET_DAY(object);
  return static_cast<int32_t>(day.time_since_epoch().count());
}

void ImportValueTypes() {
  PyDateTime_IMPORT;
  if (PyDateTimeAPI == nullptr) nb::raise_python_error();
  decimal_type = nb::object(nb::module_::import_("decimal").attr("Decimal")).release();
  exact_module = nb::module_::import_("hayfork._exact").release();
}

std::shared_ptr<arrow::Scalar> ShortDecimal(PyObject* object) {
  constexpr int kMostDigits = 18;
  if (!nb::handle(object).type().is(decimal_type)) return nullptr;
  const nb::str printed{nb::handle(object)};
  std::string_view text = printed.c_str();
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  int64_t digits = 0;
  int precision = 0;
  int scale = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '.') {
      scale = static_cast<int>(text.size() - i - 1);
      continue;
    }
    if (text[i] < '0' || text[i] > '9' || precision == kMostDigits) return nullptr;
    digits = digits * 10 + (text[i] - '0');
    if (digits != 0 || scale > 0) ++precision;
  }
  return std::make_shared<arrow::Decimal128Scalar>(
      is_negative ? -digits : digits, arrow::decimal128(std::max(precision, 1), scale));
}

void FillColumn(std::span<const RowRef> rows, int column, const arrow::Field& field,
                PyObject* const* tuples, int place) {
  if (arrow::is_nested(field.type()->id())) {
    Objects values = ArrayValues(field.name())(*OrRaise(GatherColumn(rows, column, field.type())));
    for (size_t i = 0; i < rows.size(); ++i) {
      PyTuple_SET_ITEM(tuples[i], place, values[i].release().ptr());
    }
    return;
  }
  const FlatValues flat(*field.type(), field.name());
  for (size_t i = 0; i < rows.size(); ++i) {
    nb::object value = flat(rows[i].fragment->column(column), rows[i].offset);
    PyTuple_SET_ITEM(tuples[i], place, value.release().ptr());
  }
}

}  // namespace hayfork::python
