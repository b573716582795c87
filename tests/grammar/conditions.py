"""A typed grammar of SQL conditions.

A *term* is a field under any number of functions. It can also be written over a constant in place
of the field, which gives a value that the term is likely to have. A *test* compares terms, and a
condition combines tests.
"""

import re
from dataclasses import dataclass

from random_table import Field
from sql_types import quoted

HOLE = "\0"

# For each family, the functions of one of its values, with the family of each result. In a
# template, {x} is the value, and {peer} another of its family.
ANY_FAMILY = ["CAST({x} AS {type})", "TRY_CAST({x} AS {type})", "coalesce({x}, {peer})"]
RARELY = [
    *["nullif({x}, {peer})", "greatest({x}, {peer})", "CASE WHEN flag_a THEN {x} END"],
    *["ifnull({peer}, {x})", "CASE WHEN {x} > {peer} THEN {peer} ELSE {x} END"],
]
FUNCTIONS = {
    "number": {
        "number": [
            *["(-{x})", "({x} + 1)", "(3 - {x})", "({x} * -2)", "({x} // 2)", "({x} + {peer})"],
            *["abs({x})", "round({x})", "floor({x})"],
        ],
        "text": ["CAST({x} AS VARCHAR)"],
        "moment": [
            *["to_timestamp({x})", "to_timestamp({x} / 1000)", "to_timestamp({x} // 1000)"],
            *["epoch_ms(CAST({x} * 1000 AS BIGINT))", "epoch_ms(CAST({x} AS BIGINT))"],
            *["make_timestamp({x})", "make_timestamp_ms({x})", "make_timestamp_ns({x})"],
        ],
    },
    "text": {
        "text": [
            *["lower({x})", "upper({x})", "lcase({x})", "ucase({x})", "({x} COLLATE NOCASE)"],
            *["trim({x})", "({x} || '')", "({x} || {peer})", "left({x}, 2)", "substr({x}, 1, 3)"],
            *["lower({x})", "left({x}, -1)", "substring({x}, 1, 1)", "substr({x}, 2, 2)"],
        ],
        "number": [
            *["length({x})", "strpos({x}, 'a')", "instr({x}, 'r')", "position('' IN {x})"],
            "TRY_CAST({x} AS INTEGER)",
        ],
        "uuid": ["ip({x})"] * 2,
    },
    "moment": {
        "moment": [
            *["date_trunc({part}, {x})"] * 3,
            *["datetrunc({part}, {x})", "time_bucket({width}, {x})", "CAST({x} AS DATE)"],
            *["({x} + {interval})", "({interval} + {x})", "({x} - {interval})"],
            *["time_bucket({width}, {x}, {interval})", "time_bucket({width}, {x}, {peer})"],
            *["time_bucket({width}, {x}, 'Pacific/Apia')", "(CAST({x} AS DATE) - 30)"],
        ],
        "number": [
            *["year({x})", "extract(year FROM {x})", "month({x})", "hour({x})", "epoch({x})"],
            *["epoch_ms({x})", "epoch_us({x})", "epoch_ns({x})"],
        ],
        "text": ["strftime({x}, {format})"] * 3 + ["strftime({format}, {x})"],
    },
    "flag": {"flag": ["(NOT {x})"], "number": ["CAST({x} AS INTEGER)"]},
}
PARTS = "microseconds millisecond second minute hour HOUR day day week month quarter year decade"
WIDTHS = ["15 minutes", "1 hour", "1 day", "7 days", "1 month", "3 months"]
SHIFTS = [*WIDTHS, "-1 month", "-2 days", "1 month -1 day", "1 year", "1 day 5 hours"]
FORMATS = ["%Y", "%Y-%m", "%Y-%m-%d", "%Y%m%d", "%Y-%m-%d %H", "%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y"]
NETWORKS = ["10.0.0.0/8", "10.0.0.1", "10.128.0.9/9", "0.0.0.0/0", "::/0", "2001:db8::/32"]
# The templates that give a date, or a timestamp without a zone.
GIVES_LOCAL_TIME = re.compile(r"AS DATE|make_timestamp|epoch_ms\(CAST")
COMPARISONS = ["=", "=", "=", "<>", "<", "<=", ">", ">="]
LIKE_OPERATORS = ["LIKE", "ILIKE", "NOT LIKE", "NOT ILIKE", "~~", "~~*", "!~~", "!~~*"]
LIKE_FUNCTIONS = ["like_escape", "ilike_escape", "not_like_escape", "not_ilike_escape"]
SUBSTRING_FUNCTIONS = ["contains", "prefix", "suffix", "starts_with", "ends_with"]
MEMBER_FUNCTIONS = ["contains", "list_contains", "array_contains", "list_has", "array_has"]
OVERLAP_FUNCTIONS = ["list_has_any", "array_has_any", "list_has_all", "array_has_all"]
REGEX_ATOMS = ["{}?", "{}*", "{}+", "{}q?", "{}q{{0}}", ".", "[{}q]", "({}|qq)", "(?i:{})"]


@dataclass
class Condition:
    sql: str
    parameters: list


@dataclass
class Term:
    pattern: str  # SQL with a HOLE where the field stands.
    field: Field
    family: str

    def over(self, sql):
        return self.pattern.replace(HOLE, sql)

    @property
    def sql(self):
        return self.over(self.field.sql)


def draw_condition(table, with_parameters=True):
    grammar = Grammar(table, with_parameters)
    sql = grammar.condition(table.random.choice([0, 0, 0, 1, 1, 2, 3]))
    # A production may drop a part that it drew, so parameters get their numbers at the end.
    used = list(dict.fromkeys(re.findall(r"\$(\d+)", sql)))
    sql = re.sub(r"\$(\d+)", lambda found: f"${used.index(found[1]) + 1}", sql)
    return Condition(f"({sql})", [grammar.parameters[int(number)] for number in used])


class Grammar:
    def __init__(self, table, with_parameters):
        self.table, self.with_parameters = table, with_parameters
        self.choice = table.random.choice
        self.parameters = []

    def chance(self, percent):
        return self.table.random.random() * 100 < percent

    def several(self, draw, least=1):
        return ", ".join(draw() for _ in range(max(least, self.choice([0, 1, 2, 2, 3, 7]))))

    def negation(self):
        return "NOT " if self.chance(30) else ""

    def type_of(self, family):
        return self.choice([type for type in self.table.types if type.family == family])

    # Terms

    def term(self, field=None):
        field = field or self.choice(self.table.fields)
        term = Term(HOLE, field, field.type.family)
        for _ in range(
            self.choice([0, 0, 1, 1, 2] if term.family == "moment" else [0, 0, 0, 1, 2])
        ):
            term = self.apply_function(term)
        return term

    def apply_function(self, term):
        own = FUNCTIONS.get(term.family, {}).items()
        options = [(template, family) for family, templates in own for template in templates]
        if not options or self.chance(35):
            options = [(each, term.family) for each in (ANY_FAMILY * 3 + RARELY)]
        if not self.table.has_dates:
            options = [option for option in options if not GIVES_LOCAL_TIME.search(option[0])]
        template, family = self.choice(options)
        pattern = template.format(
            x=term.pattern,
            type=self.type_of(term.family).name,
            peer=self.peer(term),
            part=quoted(self.choice(PARTS.split())),
            format=quoted(self.choice(FORMATS)),
            width=f"INTERVAL {quoted(self.choice(WIDTHS))}",
            interval=f"INTERVAL {quoted(self.choice(SHIFTS))}",
        )
        return Term(pattern, term.field, family)

    def constant(self, term):
        """Mostly a value that the term has in some row, in any of the ways to write one."""
        type = term.field.type
        if self.chance(15):
            other = self.type_of(term.family)
            return other.literal(self.choice(other.values))
        value = self.choice(term.field.values if self.chance(85) else type.values)
        is_whole = type.family == "number" and re.fullmatch(r"-?\d{1,18}", value)
        if term.pattern != HOLE or self.chance(40):
            return term.over(type.literal(value))
        if self.with_parameters and (is_whole or type.family == "text") and self.chance(30):
            return self.parameter(int(value) if is_whole else value)
        return value if type.family == "number" and "n" not in value else quoted(value)

    def parameter(self, value):
        self.parameters.append(value)
        return f"${len(self.parameters) - 1}"

    def column(self, term):
        """The term's functions over any field of the same family, or else such a field alone."""
        family = term.field.type.family
        field = self.choice([each for each in self.table.fields if each.type.family == family])
        return field.sql if term.family == family and self.chance(50) else term.over(field.sql)

    def peer(self, term, columns=15):
        """Something to compare the term with."""
        if self.chance(6):
            return "NULL"
        return self.column(term) if self.chance(columns) else self.constant(term)

    def either_way(self, template, left, right):
        return template.format(*((right, left) if self.chance(25) else (left, right)))

    # Tests

    def comparison(self):
        term = self.term()
        return self.either_way(f"{{}} {self.choice(COMPARISONS)} {{}}", term.sql, self.peer(term))

    def null_test(self):
        term = self.term()
        if self.chance(40):
            return f"{term.sql} IS {self.negation()}NULL"
        other = "NULL" if self.chance(20) else self.peer(term)
        return self.either_way(f"{{}} IS {self.negation()}DISTINCT FROM {{}}", term.sql, other)

    def range_test(self):
        term = self.term()
        low, high = self.peer(term), self.peer(term)
        if self.chance(40):  # DuckDB makes a BETWEEN of this too.
            above, below = self.choice([">", ">="]), self.choice(["<", "<="])
            return f"{term.sql} {above} {low} AND {term.sql} {below} {high}"
        if self.chance(25):
            low, high = self.column(term), self.column(term)
            return f"{self.constant(term)} {self.negation()}BETWEEN {low} AND {high}"
        return f"{term.sql} {self.negation()}BETWEEN {low} AND {high}"

    def list_of_values(self):
        term = self.term()
        tested, columns = (self.constant(term), 85) if self.chance(35) else (term.sql, 10)
        if self.chance(5):
            return f"{tested} {self.negation()}IN (*COLUMNS('^{term.family}_'))"
        if self.with_parameters and term.family == "text" and self.chance(15):
            texts = self.table.random.sample(term.field.values, self.choice([0, 1, 2]))
            return f"{tested} {self.negation()}IN {self.parameter(texts)}"
        if self.chance(65):
            items = self.several(lambda: self.peer(term, columns))
            return f"{tested} {self.negation()}IN ({items})"
        items = self.several(lambda: self.peer(term, columns), least=0)
        forms = ["{} IN [{}]", "{} NOT IN [{}]", "{} = ANY([{}])", "{} <> ALL([{}])"]
        return self.choice(forms).format(tested, items)

    def row_test(self):
        terms = [self.term() for _ in range(self.choice([2, 2, 3]))]
        if self.chance(50):
            terms = [Term(HOLE, field, field.type.family) for field in self.table.key]
        row = f"{self.choice(['', 'row'])}({', '.join(term.sql for term in terms)})"

        def part(term):
            # Inside a row, DuckDB does not cast a string to the other side's type.
            sql = self.peer(term, 5)
            return f"{sql}::{term.field.type.name}" if re.fullmatch("'.*'", sql) else sql

        def other():
            return f"({', '.join(map(part, terms))})"

        if self.chance(35):
            return f"{row} {self.negation()}IN ({self.several(other)})"
        if self.chance(15):
            keys = ", ".join(term.sql for term in terms)
            return f"{row} IN (SELECT {self.choice([keys, f'({keys})'])} FROM k)"
        if self.chance(15):
            return f"{row} >= {other()} AND {row} < {other()}"
        return self.either_way(f"{{}} {self.choice(COMPARISONS)} {{}}", row, other())

    def piece(self, field, write=str):
        """A run of the characters of a value, each passed through `write`."""
        text = self.choice(field.values)
        begin = self.choice([0, self.table.random.randint(0, len(text))])
        end = self.choice([len(text), self.table.random.randint(begin, len(text))])
        text = self.choice([text, text, text, text.upper(), text.lower()])
        return "".join(write(character) for character in text[begin:end])

    def like(self, text, field):
        escapes = self.chance(25)

        def write(character):
            if self.chance(8):
                return self.choice("_%")
            return "\\" + character if escapes and character in "%_\\" else character

        ends = ["", "%", "%", "_"]
        pattern = quoted(self.choice(ends) + self.piece(field, write) + self.choice(ends))
        if not escapes:
            return self.either_way(f"{{}} {self.choice(LIKE_OPERATORS)} {{}}", text, pattern)
        if self.chance(50):
            return f"{self.choice(LIKE_FUNCTIONS)}({text}, {pattern}, '\\')"
        return f"{text} {self.choice(LIKE_OPERATORS[:4])} {pattern} ESCAPE '\\'"

    def regex(self, text, field):
        def write(character):
            atom = "\\\\" if character == "\\" else character
            return self.choice(REGEX_ATOMS).format(atom) if self.chance(15) else atom

        pattern = self.choice(["", "", "^", "^", "(?i)", ".*"]) + self.piece(field, write)
        if self.chance(20):
            pattern += "|" + self.piece(field, write)
        if self.chance(15):
            return f"{text} {self.choice(['~', '!~', 'SIMILAR TO'])} {quoted(pattern)}"
        options = self.choice(["", "", "", ", 'i'", ", 'l'", ", 's'", ", 'm'"])
        function = self.choice(["regexp_matches", "regexp_matches", "regexp_full_match"])
        return f"{function}({text}, {quoted(pattern)}{options})"

    def glob(self, text, field):
        def write(character):
            forms = ["?", "*", "[{}x]", "[!{}]", "[a-{}]", "[{}-都]", "\\{}", "[{}"]
            return self.choice(forms).format(character) if self.chance(25) else character

        return f"{text} GLOB {quoted(self.piece(field, write) + self.choice(['', '*']))}"

    def substring(self, text, field):
        needle = "text_b" if self.chance(10) else quoted(self.piece(field))
        functions = [f"{name}({{}}, {{}})" for name in SUBSTRING_FUNCTIONS]
        return self.either_way(self.choice([*functions, "{} ^@ {}", "({1} IN {0})"]), text, needle)

    def position(self, text, field):
        found = f"strpos({text}, {quoted(self.piece(field))})"
        return self.either_way(f"{{}} {self.choice(COMPARISONS)} {{}}", found, self.choice("0012"))

    def network(self, text, field):
        return f"ip_in({text}, {quoted(self.choice(NETWORKS))})"

    def text_test(self):
        field = self.choice([each for each in self.table.fields if each.type.family == "text"])
        term = self.term(field)
        tests = [self.like, self.like, self.regex, self.substring] * 3
        test = self.choice([*tests, *[self.position, self.network] * 2, self.glob])
        return test(term.sql if term.family == "text" else field.sql, field)

    def elements_test(self):
        field = self.choice(self.table.lists)
        element = Term(HOLE, field, field.type.family)
        if self.chance(10):
            return self.choice(["'k' IN m", "contains(m, '')", "map_contains(m, text_a)"])
        if self.chance(20):
            term = self.term(field)
            test = f"{term.over('e')} {self.choice(COMPARISONS)} {self.constant(term)}"
            return f"EXISTS (FROM unnest({field.sql}) u(e) WHERE {test})"
        if self.chance(55):
            forms = [f"{name}({{0}}, {{1}})" for name in MEMBER_FUNCTIONS]
            forms += ["{1} IN {0}", "{1} NOT IN {0}", "{1} = ANY({0})", "{0}[1] = {1}"]
            return self.choice(forms).format(field.sql, self.peer(element))
        items = self.several(lambda: self.peer(element, columns=5), least=0)
        forms = [f"{name}({{}}, {{}})" for name in OVERLAP_FUNCTIONS]
        forms += ["{} && {}", "{} @> {}", "{} <@ {}"]
        return self.either_way(self.choice(forms), field.sql, f"[{items}]")

    def subquery_test(self):
        term = self.term()
        keys = f"SELECT {self.column(term)} FROM k"
        if self.chance(30):
            keys += f" WHERE {self.comparison()}"
        own = self.choice(self.table.columns).sql
        return self.choice(
            [
                f"{term.sql} IN ({keys})",
                f"{term.sql} IN ({keys})",
                f"{term.sql} NOT IN ({keys})",
                f"{self.constant(term)} IN ({keys})",
                f"{term.sql} {self.choice(COMPARISONS)} {self.choice(['ANY', 'ALL'])} ({keys})",
                f"{term.sql} {self.choice(COMPARISONS)} ({keys} ORDER BY n LIMIT 1)",
                f"{self.negation()}EXISTS (FROM k WHERE k.{own} = t.{own})",
            ]
        )

    def flag_test(self):
        return self.choice(["flag_a", "flag_b", "CAST(number_a AS BOOLEAN)", "true", "NULL::BOOL"])

    # Conditions

    def condition(self, depth):
        if depth == 0:
            tests = [self.comparison] * 6 + [self.list_of_values, self.text_test] * 4
            tests += [self.null_test, self.range_test, self.elements_test, self.subquery_test] * 2
            test = self.choice([*tests, *[self.row_test] * 3, self.flag_test])()
            return f"NOT ({test})" if self.chance(20) else test
        first, second = (self.condition(self.choice([0, depth - 1])) for _ in range(2))
        forms = ["({}) AND ({})", "({}) OR ({})"] * 5
        forms += ["NOT (({}) AND ({}))", "NOT (({}) OR ({}))"] * 2
        forms += ["({}) IS NOT TRUE", "({}) IS NULL", "({}) = false", "coalesce({}, true)"]
        forms += ["({}) <> ({})", "CASE WHEN {} THEN {} ELSE flag_b END"]
        forms += ["({}) IS TRUE", "({}) IS NOT FALSE", "({}) IS FALSE", "true <> ({})"]
        forms += ["CASE WHEN {} THEN true ELSE false END", "CASE WHEN {} THEN 1 ELSE 0 END = 0"]
        forms += ["CASE WHEN {} THEN false WHEN {} THEN true END", "NOT coalesce({}, {})"]
        return self.choice(forms).format(first, second)
