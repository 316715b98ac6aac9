CREATE TABLE IF NOT EXISTS orders (id bigint PRIMARY KEY, cents bigint NOT NULL);
CREATE TABLE IF NOT EXISTS payments (id bigint PRIMARY KEY, cents bigint NOT NULL);
