package archive

import "slackhand/helper/message"

// The text index gives its matches in the order of their IDs, and stores the
// difference from each to the next. So IDs follow time, and coarsely: a
// message takes the first free one from its slot on. No row is ever deleted,
// which makes every unused ID a border in time. Only within a run of
// consecutive IDs may messages be out of order.
const slotBits = 15 // of microseconds: 30 slots a second

// slotOf is never zero, which stands for no row.
func slotOf(ts message.TS) int64 { return int64(ts)>>slotBits + 1 }

// idRange returns bounds on the IDs of the messages in a range.
func idRange(db querier, r message.Range) (low, high int64, err error) {
	high, err = freeID(db, slotOf(r.End()))
	return slotOf(r.Since), high, err
}

// freeID returns the first unused ID from id on.
func freeID(db querier, id int64) (int64, error) {
	return walkRun(db, id, 1)
}

// runStart returns the lowest ID of the run that id is in.
func runStart(db querier, id int64) (int64, error) {
	before, err := walkRun(db, id, -1)
	return before + 1, err
}

func walkRun(db querier, from, step int64) (int64, error) {
	unused, _, err := first(column[int64](db, `WITH RECURSIVE run (id) AS (
		VALUES (?1) UNION ALL SELECT id + ?2 FROM run JOIN messages USING (id)
	) SELECT ?1 + ?2 * (count(*) - 1) FROM run`, from, step))
	return unused, err
}
