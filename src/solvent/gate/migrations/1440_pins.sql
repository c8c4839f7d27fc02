-- Standing instructions. `seq` is the event in which the owner said it, and `agent` is empty for all agents.
CREATE TABLE pins (id BIGINT PRIMARY KEY, seq BIGINT NOT NULL, agent TEXT NOT NULL, text TEXT NOT NULL, at TIMESTAMPTZ NOT NULL, lifted_at TIMESTAMPTZ);
