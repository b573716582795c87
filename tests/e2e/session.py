"""A `hayfork sql` process that answers statement after statement, with the work that each took."""

import json
import tempfile
from dataclasses import dataclass

END = "SELECT true AS end_of_answer;"


@dataclass
class Answer:
    # Tuples of JSON values.
    rows: list
    columns: list
    lane: str
    scans: list
    warnings: str

    @property
    def indexes(self):
        return sorted({name for scan in self.scans for name in scan["indexes"]})

    @property
    def rows_read(self):
        """By the last scan, which follows those of subqueries that ran first."""
        return self.scans[-1]["rows_read"]


class Session:
    def __init__(self, hayfork, *options):
        with tempfile.NamedTemporaryFile() as log:
            self.process = hayfork.start(
                "sql", "--format=jsonl", "--stats", *options, stderr=log, encoding="utf-8"
            )
            self.log = open(log.name, encoding="utf-8")  # noqa: SIM115

    def ask(self, sql):
        """A statement that fails ends the session, and the test."""
        self.process.stdin.write(f"{sql};\n{END}\n")
        self.process.stdin.flush()
        objects = []
        while (line := self.process.stdout.readline()) != '{"end_of_answer":true}\n':
            assert line, f"{sql}\n{self.log.read()}"
            objects.append(json.loads(line))
        notes = []
        while not (line := self.log.readline()).startswith('{"elapsed_us"'):
            assert line
            notes.append(line)
        stats = json.loads(line)
        # The marker's own stats may still be on their way.
        while not self.log.readline().endswith("\n"):
            assert self.process.poll() is None
        rows = [tuple(each.values()) for each in objects]
        columns = list(objects[0]) if objects else []
        return Answer(rows, columns, stats["lane"], stats["scans"], "".join(notes))

    def rows(self, sql):
        return self.ask(sql).rows

    def values(self, sql):
        """The first column, sorted."""
        return sorted(row[0] for row in self.rows(sql))
