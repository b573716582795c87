// What Spark finds for format("hayfork"). It hands each scan, with its filters and columns, to a
// Python data source of its own.
//
// A Python data source by itself would give wrong answers. Spark keeps one set of partitions for all
// queries on a loaded DataFrame: the set made for the last filter that was pushed down. It also
// passes on no OR, and no list of columns.
//
// Janino compiles this on the driver, so there are no generics or lambdas.

package hayfork;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.connector.read.SupportsPushDownV2Filters;
import org.apache.spark.sql.execution.datasources.v2.python.PythonDataSourceV2;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.apache.spark.unsafe.types.UTF8String;

public final class DefaultSource implements TableProvider {
  public StructType inferSchema(CaseInsensitiveStringMap options) {
    return newPythonSource().inferSchema(options);
  }

  public boolean supportsExternalMetadata() {
    return true;
  }

  public Table getTable(StructType schema, Transform[] partitioning, Map options) {
    return new Files(schema.asNullable(), options);
  }

  static PythonDataSourceV2 newPythonSource() {
    if (!SparkSession.active().sessionState().dataSourceManager().dataSourceExists("hayfork_files")) {
      throw new IllegalStateException("call hayfork.spark.register with this session first");
    }
    PythonDataSourceV2 source = new PythonDataSourceV2();
    source.setShortName("hayfork_files");
    return source;
  }

  /** As ["field", names...], ["value", type, text], or [a predicate's name, children...]. */
  static List describe(Expression expression) {
    List node = new ArrayList();
    if (expression instanceof NamedReference) {
      node.add("field");
      node.addAll(Arrays.asList((Object[]) ((NamedReference) expression).fieldNames()));
    } else if (expression instanceof Literal) {
      node.add("value");
      node.add(((Literal) expression).dataType().json());
      node.add(textOf(((Literal) expression).value()));
    } else if (expression instanceof Predicate) {
      node.add(((Predicate) expression).name());
      for (Expression child : expression.children()) node.add(describe(child));
    } else {
      node.add("other");
    }
    return node;
  }

  static String textOf(Object value) {
    if (value == null) return null;
    if (value instanceof UTF8String) return textOf(((UTF8String) value).getBytes());
    if (value instanceof byte[]) return Base64.getEncoder().encodeToString((byte[]) value);
    if (value instanceof Decimal) return ((Decimal) value).toJavaBigDecimal().toPlainString();
    if (value instanceof Float) return Double.toString(((Float) value).doubleValue());
    return value.toString();
  }

  static final class Files implements SupportsRead {
    private final StructType schema;
    private final Map options;

    Files(StructType schema, Map options) {
      this.schema = schema;
      this.options = options;
    }

    public String name() {
      return "hayfork " + options.getOrDefault("path", options.get("paths"));
    }

    public StructType schema() {
      return schema;
    }

    public Set capabilities() {
      return Collections.singleton(TableCapability.BATCH_READ);
    }

    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap more) {
      Map all = new HashMap(options);
      all.putAll(more.asCaseSensitiveMap());
      return new OneScan(schema, all);
    }
  }

  static final class OneScan implements SupportsPushDownV2Filters, SupportsPushDownRequiredColumns {
    private final StructType whole;
    private final Map options;
    private final List filters = new ArrayList();
    private StructType read;

    OneScan(StructType schema, Map options) {
      this.whole = schema;
      this.read = schema;
      this.options = options;
    }

    /** Returns them all, for Spark to check again. */
    public Predicate[] pushPredicates(Predicate[] predicates) {
      for (Predicate predicate : predicates) filters.add(describe(predicate));
      return predicates;
    }

    public Predicate[] pushedPredicates() {
      return new Predicate[0];
    }

    /** Keeps whole columns, though Spark may want only some members of a struct. */
    public void pruneColumns(StructType required) {
      read = new StructType();
      for (StructField field : required.fields()) read = read.add(whole.apply(field.name()));
    }

    public Scan build() {
      try {
        options.put("hayfork.filters", new ObjectMapper().writeValueAsString(filters));
      } catch (JsonProcessingException error) {
        throw new IllegalStateException(error);
      }
      int slots = SparkSession.active().sparkContext().defaultParallelism();
      options.put("hayfork.slots", Integer.toString(slots));
      Table table = newPythonSource().getTable(withMonthsAsIntegers(read), new Transform[0], options);
      ScanBuilder python = ((SupportsRead) table).newScanBuilder(new CaseInsensitiveStringMap(options));
      return new RetypedScan(python.build(), read);
    }
  }

  /** Python cannot give intervals of years and months. In Spark's rows they are plain integers. */
  static StructType withMonthsAsIntegers(StructType schema) {
    String type = "(\"(type|elementType|keyType|valueType)\":)\"interval (year|month)[a-z ]*\"";
    return (StructType) DataType.fromJson(schema.json().replaceAll(type, "$1\"integer\""));
  }

  /** Gives the rows of another scan under a schema whose types are stored alike. */
  static final class RetypedScan implements Scan {
    private final Scan scan;
    private final StructType schema;

    RetypedScan(Scan scan, StructType schema) {
      this.scan = scan;
      this.schema = schema;
    }

    public StructType readSchema() {
      return schema;
    }

    public String description() {
      return scan.description();
    }

    public Batch toBatch() {
      return scan.toBatch();
    }

    public CustomMetric[] supportedCustomMetrics() {
      return scan.supportedCustomMetrics();
    }

    public Scan.ColumnarSupportMode columnarSupportMode() {
      return scan.columnarSupportMode();
    }
  }
}
