/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * One channel of <linux/ringway_am.h> on a weakly ordered machine, for spin.
 *
 * Each side has its own view of memory, and a backlog of the other's stores
 * that it may not have seen. A load may return the old value or any store in
 * the backlog, and only barriers force anything. Payloads are not atomic: to
 * touch one while the other side's last touch is in the backlog is a race.
 *
 * The model checks that messages arrive once, in order and without a race, that
 * a bell never comes before its message, and that nobody sleeps for ever.
 * -DOMIT=NAME takes one barrier out.
 */
#define RECORD_RELEASE	1
#define RECORD_ACQUIRE	2
#define ROOM_RELEASE	3
#define ROOM_ACQUIRE	4
#define EXPRESS_RELEASE 5
#define EXPRESS_ACQUIRE 6
#define SLOT_RELEASE	7
#define SLOT_ACQUIRE	8
#define BELL_RELEASE	9
#define BELL_ACQUIRE	10
#define RUNG_RELEASE	11
#define RUNG_ACQUIRE	12
#define RECEIVER_FENCE	13
#define SENDER_FENCE	14
#define RELAXED		0

#ifndef OMIT
#define OMIT RELAXED
#endif
#define HAS(barrier) (barrier != RELAXED && barrier != OMIT)

/* Enough to use the first record and the first slot again. */
#define MESSAGES 3
#define RECORDS	 2
#define BACKLOG	 28

#define SENDER	 0
#define RECEIVER 1
#define ME	 _pid
#define OTHER	 (1 - _pid)

/* The words of shared memory. A header holds the turn, and a bell the number of messages sent. */
#define HEADER(record) (record)
#define BODY(record)   (2 + record)
#define SLOT(turn)     (4 + (turn) % 2)
#define PAYLOAD(turn)  (6 + (turn) % 2)
#define RELEASED       8
#define STALLED	       9
#define WATCHED	       10
#define BELL	       11
#define RUNG	       12
#define ASLEEP(side)   (13 + side)
#define WORDS	       15

typedef Store { byte word; byte value; bool releases; bool seen };
typedef View { byte memory[WORDS]; byte length; Store backlog[BACKLOG]; bool woken };

View view[2];

/* Takes the stores before @end out of a backlog: those to @only, or with WORDS all. */
inline settle(side, end, only)
{
	kept = 0;
	for (i : 0 .. view[side].length - 1) {
		if
		:: i < end && (only == WORDS || view[side].backlog[i].word == only) ->
			view[side].memory[view[side].backlog[i].word] = view[side].backlog[i].value
		:: else ->
			view[side].backlog[kept].word = view[side].backlog[i].word;
			view[side].backlog[kept].value = view[side].backlog[i].value;
			view[side].backlog[kept].releases = view[side].backlog[i].releases;
			view[side].backlog[kept].seen = view[side].backlog[i].seen;
			kept++
		fi
	}
	for (i : kept .. view[side].length - 1) {
		view[side].backlog[i].word = 0;
		view[side].backlog[i].value = 0;
		view[side].backlog[i].releases = false;
		view[side].backlog[i].seen = false
	}
	view[side].length = kept;
	kept = 0;
	i = 0
}

inline store(where, what, barrier)
{
	d_step {
		settle(ME, BACKLOG, where);
		view[ME].memory[where] = what;
		view[OTHER].backlog[view[OTHER].length].word = where;
		view[OTHER].backlog[view[OTHER].length].value = what;
		view[OTHER].backlog[view[OTHER].length].releases = HAS(barrier);
		view[OTHER].length++
	}
}

/* With @newest, as in an exchange, no older value will do. */
inline fetch(result, where, barrier, newest)
{
	pick = BACKLOG;
	for (i : 0 .. view[ME].length - 1) {
		if
		:: view[ME].backlog[i].word == where -> pick = i
		:: view[ME].backlog[i].word != where || !(newest || view[ME].backlog[i].seen)
		fi
	}
	result = view[ME].memory[where];
	d_step {
		if
		:: pick == BACKLOG
		:: else ->
			result = view[ME].backlog[pick].value;
			view[ME].backlog[pick].seen = true;
			if
			:: HAS(barrier) && view[ME].backlog[pick].releases ->
				settle(ME, pick + 1, WORDS)
			:: else ->
				settle(ME, pick, where)
			fi
		fi;
		pick = 0;
		i = 0
	}
}

inline load(result, where, barrier)
{
	atomic { fetch(result, where, barrier, false) }
}

inline clear(result, where, barrier)
{
	atomic { fetch(result, where, barrier, true); store(where, 0, RELAXED) }
}

/* A read is a store of the same value, so that the writer must wait for it too. */
inline touch(where, what)
{
	d_step {
		for (i : 0 .. view[ME].length - 1) {
			assert(view[ME].backlog[i].word != where)
		}
		assert(ME == SENDER || view[ME].memory[where] == what);
		store(where, what, RELAXED)
	}
}

inline arm(barrier)
{
	d_step { view[ME].woken = false; store(ASLEEP(ME), 1, RELAXED) }
	d_step {
		if
		:: HAS(barrier) -> settle(ME, BACKLOG, WORDS); settle(OTHER, BACKLOG, WORDS)
		:: else
		fi
	}
}

inline sleep_unless(busy)
{
	busy || view[ME].woken;
	store(ASLEEP(ME), 0, RELAXED)
}

inline wake()
{
	load(flag, ASLEEP(OTHER), RELAXED);
	if
	:: flag -> d_step { store(ASLEEP(OTHER), 0, RELAXED); view[OTHER].woken = true }
	:: else
	fi;
	flag = 0
}

inline send_record()
{
	do
	:: load(released, RELEASED, ROOM_ACQUIRE);
		if
		:: (tail + 1) % RECORDS != released -> break
		:: else ->
			store(STALLED, 1, RELAXED);
			arm(SENDER_FENCE);
			load(flag, RELEASED, RELAXED);
			sleep_unless(flag != released)
		fi
	od;
	released = 0;
	touch(BODY(tail), sent);
	store(HEADER((tail + 1) % RECORDS), 0, RELAXED);
	store(HEADER(tail), turn, RECORD_RELEASE);
	tail = (tail + 1) % RECORDS
}

active proctype sender()
{
	byte i, kept, pick, flag, sent, tail, released, turn = 1;

	for (sent : 1 .. MESSAGES) {
		if
		:: load(flag, SLOT(turn), SLOT_ACQUIRE)
		:: flag = 1
		fi;
		if
		:: flag -> send_record()
		:: else ->
			touch(PAYLOAD(turn), sent);
			store(SLOT(turn), turn, EXPRESS_RELEASE);
			turn++
		fi;

		load(flag, WATCHED, RELAXED);
		if
		:: flag
		:: else ->
			store(BELL, sent, BELL_RELEASE);
			store(RUNG, 1, RUNG_RELEASE);
			wake()
		fi
	}
}

inline answer_doorbell()
{
	load(flag, RUNG, RELAXED);
	if
	:: flag -> clear(flag, RUNG, RUNG_ACQUIRE); load(flag, BELL, RELAXED)
	:: else
	fi;
	if
	:: flag ->
		clear(promised, BELL, BELL_ACQUIRE);
		opened = true;
		if
		:: store(WATCHED, 1, RELAXED)
		:: skip
		fi
	:: else
	fi
}

inline take_record()
{
	received++;
	touch(BODY(head), received);
	head = (head + 1) % RECORDS;
	store(RELEASED, head, ROOM_RELEASE);
	load(flag, STALLED, RELAXED);
	if
	:: flag -> wake()
	:: else
	fi
}

inline go_to_sleep()
{
	store(WATCHED, 0, RELAXED);
	arm(RECEIVER_FENCE);
	load(express, SLOT(turn), RELAXED);
	load(record, HEADER(head), RELAXED);
	load(flag, RUNG, RELAXED);
	sleep_unless(flag || (opened && (express || record)))
}

active proctype receiver()
{
	byte i, kept, pick, flag, received, promised, head, express, record, turn = 1;
	bool opened;

	do
	:: received == MESSAGES -> break
	:: else ->
		answer_doorbell();
		if
		:: opened ->
			load(express, SLOT(turn), EXPRESS_ACQUIRE);
			load(record, HEADER(head), RECORD_ACQUIRE)
		:: else
		fi;
		if
		:: record == turn -> take_record()
		:: record != turn && express ->
			received++;
			touch(PAYLOAD(turn), received);
			store(SLOT(turn), 0, SLOT_RELEASE);
			turn++
		:: else ->
			assert(received >= promised);
			go_to_sleep()
		fi;
		d_step { flag = 0; express = 0; record = 0 }
	od
}
