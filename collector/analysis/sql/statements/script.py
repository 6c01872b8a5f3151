"""A text's statements in order, with control flow as branches."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.session import Procedure, Session, State
from collector.analysis.sql.statements import (
    constants,
    dispatch,
    pipelines,
    plpgsql,
    reads,
    routines,
    transactions,
    variables,
)
from collector.analysis.sql.statements.statement import Statement, unread
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.errors import Unreadable, problem_of
from collector.analysis.sql.syntax.grammar import grammar_of
from collector.analysis.sql.syntax.tokens import Tokens, is_word
from collector.analysis.sql.unknown_parts import known_steps
from collector.model.names import AssetName, last_part
from collector.model.problems import Problem, ProblemCode
from collector.model.routines import EarlierQuery
from collector.model.steps import Branches, Drop, Step, Write

MAX_NESTING = 60
MAX_RUNS = 2000

_NO_QUERY = EarlierQuery("", "")
_Arm = tuple[tuple[Step, ...], State]


class Script:
    statement_type = Statement

    def __init__(self, session: Session) -> None:
        self.session = session
        self.steps: list[Step] = []
        self.problems: list[Problem] = []
        # Every write to a temporary table, of whichever branch.
        self._temps: list[Write] = []
        self._locals = variables.Locals(session)
        self._transaction = transactions.Transaction(session.dialect)
        self._running: list[Procedure] = []
        self._depth = 0
        self._runs = 0
        self._in_loop = False
        # A body that is only being stored is walked to find its end, not read.
        self._skimming = False

    def _define_earlier_routines(self) -> None:
        session = self.session
        definitions, session.unread_routines = session.unread_routines, ()
        queries = [*session.queries]
        for routine in definitions:
            with session.under(routine.database, routine.schema):
                self.run(routine.text or "")
        session.queries = queries

    def run(self, text: str, tokens: Tokens | None = None) -> None:
        if self.session.unread_routines:
            self._define_earlier_routines()
        whole, temps = len(self.steps), len(self._temps)
        try:
            tokens = tokens or Tokens(text, grammar_of(self.session.dialect.name))
            everything = Cursor(tokens, 0, len(tokens.words))
            has_pipelines = self.session.dialect.statements.pipelines
            ordered = pipelines.in_dependency_order(everything) if has_pipelines else None
            for cursor in ordered or [everything]:
                while cursor:
                    whole, temps = len(self.steps), len(self._temps)
                    if not cursor.take(";"):
                        self.read_statement(cursor)
        except MemoryError:
            raise
        except Exception as error:
            # A block without its end was cut off, and so may its last statement be.
            self.steps[whole:] = self.unread_temps(temps)
            self.problems.append(problem_of(error))

    def unread_temps(self, start: int = 0) -> tuple[Write, ...]:
        """For text that could not be read: steps that only mark its temporary tables."""
        return tuple(map(unread, self._temps[start:]))

    def _block(self, cursor: Cursor, stops: Collection[str]) -> None:
        while cursor and cursor.peek() not in stops:
            if not cursor.take(";"):
                self.read_statement(cursor)

    def read_statement(self, cursor: Cursor) -> None:
        if cursor.sees("<", "<") and cursor.peek(4) == ">":
            # A PL/pgSQL label.
            cursor.at += 5
        if cursor.peek(1) == ":" and cursor.peek(2) in _COMPOUND:
            cursor.at += 2
        compound = _COMPOUND.get(cursor.peek())
        if compound is None or transactions.opens(cursor):
            self._simple(cursor)
            return
        with self._nested(cursor):
            compound(self, cursor)

    @contextmanager
    def _nested(self, cursor: Cursor) -> Iterator[None]:
        if self._depth >= MAX_NESTING:
            cause = f"blocks nest over {MAX_NESTING} deep"
            raise cursor.tokens.error(cursor.at, cause, ProblemCode.TOO_DEEP)
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def _simple(self, cursor: Cursor, *, declares: bool = False) -> None:
        own = _take_statement(cursor)
        if self._skimming:
            return
        self._transaction.follow(own, self.steps)
        statement = self.statement_type(self.session, own)
        as_query = _as_query(self.session, own)
        try:
            if fault := own.tokens.fault(own.at):
                dispatch.read_head(statement, own)
                statement.fail(fault.problem)
            elif declares:
                dispatch.declaration(statement, own, Scope())
            else:
                dispatch.read(statement, own, is_last=self.is_last_query(own, cursor))
        except MemoryError:
            raise
        except Exception as error:
            statement.fail(problem_of(error))
        self.session.queries.append(as_query)
        self.steps += statement.steps
        self.problems += statement.problems
        self._temps += (
            step
            for step in statement.steps
            if isinstance(step, Write)
            and (step.temporary or step.target in self.session.state.temps)
        )
        if not statement.calls:
            self._locals.declare(statement.declares)
        if statement.stores:
            self._skim(statement.stores, cursor)
        elif statement.runs is not None:
            first = len(self.steps)
            self._run_body(statement, statement.runs, cursor)
            if statement.runs_in_part:
                self.steps[first:] = known_steps(self.steps[first:], hides_columns=False)

    def is_last_query(self, own: Cursor, cursor: Cursor) -> bool:
        """Whether this is the query whose result goes to the context's target."""
        if self.session.context.target is None or self._depth or not own.sees_query():
            return False
        later = cursor.copy()
        while later.take(";"):
            if _take_statement(later).sees_query():
                return False
        return True

    def _skim(self, body: Cursor, cursor: Cursor) -> None:
        """Steps over a procedure's block, which has semicolons of its own."""
        cursor.at = body.at
        state, steps = self.session.state.copy(), len(self.steps)
        self._skimming = True
        try:
            self.read_statement(cursor)
        finally:
            self._skimming, self.session.state, body.end = False, state, cursor.at
            del self.steps[steps:]

    def _run_body(self, statement: Statement, body: str | Cursor, cursor: Cursor) -> None:
        self._runs += 1
        if self._runs > MAX_RUNS:
            raise Unreadable(f"over {MAX_RUNS} nested texts are run", ProblemCode.TOO_LARGE)
        with self._nested(cursor):
            if statement.owner:
                self._stored(statement.owner, body, cursor)
            elif statement.calls is None:
                self._body(body)
            elif statement.calls not in self._running:
                self._running.append(statement.calls)
                with self._locals.block(), routines.running(self.session, statement.calls):
                    self._locals.declare(statement.declares)
                    self._body(body)
                self.session.queries.append(_NO_QUERY)
                self._running.pop()

    def _body(self, body: str | Cursor) -> None:
        if isinstance(body, str):
            self.run(body)
        else:
            self._block(body, ())

    def _stored(self, owner: AssetName, body: str | Cursor, cursor: Cursor) -> None:
        """Reads a task's body. It gives edges, but runs later in its own session, not this one."""

        def read() -> None:
            with self.session.inside(owner):
                if isinstance(body, Cursor) and body.end == cursor.at:
                    # It may be a block, which goes on past the first semicolon.
                    cursor.at = body.at
                    self.read_statement(cursor)
                else:
                    self._body(body)

        start, context = self.session.state, self.session.context
        self.session.context = replace(context, reads=False)
        try:
            steps, state = self._arm(start, read)
        finally:
            self.session.context = context
        self.session.state = start
        for name, schema in state.tables.items():
            # Another task may read a table that only this one makes.
            if self.session.columns_of(name) is None:
                start.tables[name] = schema
        ended = tuple(Drop(name) for name in state.temps if name not in start.temps)
        if steps:
            self.steps.append(Branches((steps + ended, ())))

    def _arm(self, start: State, read: Callable[[], None]) -> _Arm:
        around, self.steps, self.session.state = self.steps, [], start.copy()
        try:
            read()
            return tuple(self.steps), self.session.state
        finally:
            self.steps = around

    def _branch(self, arms: list[_Arm]) -> None:
        states = [state for _, state in arms]
        constants.reconcile(states, self.session)
        self.session.join(states)
        # Which statement ran last depends on the branch.
        self.session.queries = []
        if any(steps for steps, _ in arms):
            self.steps.append(Branches(tuple(steps for steps, _ in arms)))

    def _begin(self, cursor: Cursor) -> None:
        cursor.expect("BEGIN")
        cursor.take("NOT")
        cursor.take("ATOMIC")
        first = len(self.steps)
        with self._locals.block():
            self._block(cursor, ("END", "EXCEPTION"))
            if cursor.take("EXCEPTION"):
                self._keep_dropped_temps(first, cursor)
                self._alternatives(cursor, ("WHEN",))
            else:
                self._end(cursor)

    def _keep_dropped_temps(self, first: int, handlers: Cursor) -> None:
        """Keeps a dropped temp table that a handler reads: the error may precede the DROP."""
        read = _read_in(handlers)
        for at, step in enumerate(self.steps[first:], first):
            if isinstance(step, Drop) and last_part(step.name.name) in read:
                made = [w.schema for w in self._temps if w.target == step.name and w.schema]
                if made:
                    self.steps[at] = Branches(((step,), ()))
                    self.session.state.temps.setdefault(step.name, made[-1])

    def _condition(self, cursor: Cursor) -> None:
        if not self._skimming and self.session.context.reads:
            statement = Statement(self.session, cursor)
            reads.add_subqueries(statement, cursor)
            self.steps += statement.steps

    def _if(self, cursor: Cursor) -> None:
        self._alternatives(cursor, ("ELSEIF", "ELSIF"), first="IF")

    def _case(self, cursor: Cursor) -> None:
        cursor.expect("CASE")
        self._condition(cursor.until("WHEN", ";"))
        self._alternatives(cursor, ("WHEN",))

    def _alternatives(self, cursor: Cursor, openers: tuple[str, ...], first: str = "") -> None:
        start = self.session.state
        arms: list[_Arm] = []
        while cursor.take_any(openers if arms or not first else (first,)):
            self._condition(cursor.until("THEN", ";"))
            cursor.expect("THEN")
            arms.append(self._arm(start, lambda: self._block(cursor, (*openers, "ELSE", "END"))))
        stops = ("END",) if cursor.take("ELSE") else (cursor.peek(),)
        arms.append(self._arm(start, lambda: self._block(cursor, stops)))
        self._branch(arms)
        self._end(cursor)

    def _loop(self, cursor: Cursor) -> None:
        start = cursor.at
        word = cursor.take_any(("WHILE", "FOR", "FOREACH", "LOOP", "REPEAT"))
        with self._locals.block():
            if word in ("WHILE", "FOR", "FOREACH"):
                head = cursor.until("DO", "LOOP", ";")
                self._condition(head)
                if word == "FOR":
                    self._locals.declare(variables.of_loop(self.session, head))
                cursor.expect_any(("DO", "LOOP"))
            self._rounds(cursor)
        if self.session.dialect.statements.plpgsql and not (self._skimming or self._in_loop):
            self.problems += plpgsql.copied_rows(Cursor(cursor.tokens, start, cursor.at))

    def _rounds(self, cursor: Cursor) -> None:
        if not self._in_loop:
            variables.forget_assigned(self.session, cursor)
        start, outer = self.session.state, self._in_loop
        self._in_loop = True
        try:
            steps, state = self._arm(start, lambda: self._block(cursor, ("END", "UNTIL")))
        finally:
            self._in_loop = outer
        # A later round reads what an earlier one left in a temporary table.
        rounds = 1 if outer else 1 + min(len(self._temps_filled(steps, state)), 3)
        self._branch([(steps * rounds, state), ((), start)])
        if cursor.take("UNTIL"):
            self._condition(cursor.until("END", ";"))
        self._end(cursor)

    def _temps_filled(self, steps: tuple[Step, ...], state: State) -> set[object]:
        filled: set[object] = set()
        for step in steps:
            if isinstance(step, Branches):
                filled.update(*(self._temps_filled(arm, state) for arm in step.arms))
            elif isinstance(step, Write) and step.target in state.temps:
                filled.add(step.target)
        return filled

    def _declare(self, cursor: Cursor) -> None:
        traits = self.session.dialect.statements
        # Outside any PL/pgSQL body, DECLARE makes a cursor.
        if traits.declare_sections or (traits.plpgsql and self._depth > 1):
            self._declarations(cursor)
        elif cursor.peek(2) == "HANDLER":
            self._handler(cursor)
        else:
            self._simple(cursor)

    def _declarations(self, cursor: Cursor) -> None:
        """Snowflake's one DECLARE covers everything up to BEGIN."""
        cursor.expect("DECLARE")
        with self._locals.block():
            while cursor and cursor.peek() != "BEGIN":
                if not cursor.take(";"):
                    self._simple(cursor, declares=True)
            if cursor:
                self._begin(cursor)

    def _handler(self, cursor: Cursor) -> None:
        """Databricks' DECLARE EXIT HANDLER FOR conditions statement."""
        cursor.at += 3
        while cursor.take_any(("FOR", ",")):
            if cursor.take_any(("SQLSTATE", "NOT")):
                cursor.take("VALUE")
            cursor.skip()
            while cursor.take("."):
                cursor.skip()
        start = self.session.state
        self._branch([self._arm(start, lambda: self.read_statement(cursor)), ((), start)])

    @staticmethod
    def _end(cursor: Cursor) -> None:
        cursor.expect("END")
        for _ in ("its kind", "its label"):
            if is_word(cursor.peek()):
                cursor.skip()


def _read_in(block: Cursor) -> set[str]:
    """The bare names of the tables that are read before the next END of a block."""
    words, items, names = block.tokens.words, block.tokens.items, set()
    for at in range(block.at, block.end):
        if words[at] == "END" and words[at - 1] == ";":
            break
        if words[at - 1] in ("FROM", "JOIN", "USING"):
            names.add(last_part(items[at].text))
    return names


def _as_query(session: Session, own: Cursor) -> EarlierQuery:
    """The statement as a later RESULT_SCAN finds it."""
    if not (session.dialect.statements.result_scan and own.sees_query()):
        return _NO_QUERY
    items, state = own.tokens.items, session.state
    text = own.tokens.text[items[own.at].start : items[own.end - 1].end + 1]
    return EarlierQuery("", text, state.database, state.schema)


def _take_statement(cursor: Cursor) -> Cursor:
    start = cursor.at
    cursor.at = min(cursor.tokens.statement_end(start), cursor.end)
    return Cursor(cursor.tokens, start, cursor.at)


_COMPOUND: dict[str, Callable[[Script, Cursor], None]] = {
    "BEGIN": Script._begin,
    "IF": Script._if,
    "CASE": Script._case,
    "DECLARE": Script._declare,
    **dict.fromkeys(("WHILE", "FOR", "FOREACH", "LOOP", "REPEAT"), Script._loop),
}
