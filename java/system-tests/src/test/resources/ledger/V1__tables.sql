CREATE TABLE entry (id bigint PRIMARY KEY);
CREATE TABLE ticket (id varchar(32) PRIMARY KEY, serial_number bigint);
CREATE TABLE note (id bigint PRIMARY KEY);
CREATE TABLE small_note (id integer PRIMARY KEY);
