-- Gives a table with a `serial` key the default nivis_next_id(), while it is in use. Old rows keep
-- their keys. Here the key is customers.id, and invoices.customer_id refers to it: put in your
-- own names, and repeat the lines about invoices for each foreign key. Run it with `psql -f`.
--
-- Before you start:
-- * Every client must read these columns as 64-bit numbers, and its role needs EXECUTE on nivis_next_id().
-- * The old columns are dropped. So build their other indexes and constraints again in step 3,
--   copy the foreign key's ON DELETE into step 4, and drop and create views in step 4.
-- * The columns move to the end of their tables, so each INSERT must name its columns. A prepared
--   statement that returns one of them must be prepared again after step 4.
\set ON_ERROR_STOP on

-- A change that waits for a lock makes all later queries wait too. So this waits only briefly, and tries again.
CREATE PROCEDURE pg_temp.lock_tables() LANGUAGE plpgsql SET lock_timeout = '100ms' AS $$
BEGIN
  LOOP
    BEGIN
      LOCK customers, invoices;
      RETURN;
    EXCEPTION WHEN lock_not_available THEN
      PERFORM pg_sleep(0.5);
    END;
  END LOOP;
END $$;

-- 1. Add a bigint beside each column. Triggers fill it in rows that are written from now on.
-- Leave out the CHECK for a column that may be NULL.
BEGIN;
CALL pg_temp.lock_tables();
ALTER TABLE customers ADD new_id bigint, ADD CONSTRAINT filled CHECK (new_id IS NOT NULL) NOT VALID;
ALTER TABLE invoices ADD new_customer_id bigint, ADD CONSTRAINT filled CHECK (new_customer_id IS NOT NULL) NOT VALID;
CREATE FUNCTION fill_customers() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.new_id := NEW.id; RETURN NEW; END';
CREATE FUNCTION fill_invoices() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.new_customer_id := NEW.customer_id; RETURN NEW; END';
CREATE TRIGGER fill BEFORE INSERT OR UPDATE ON customers FOR EACH ROW EXECUTE FUNCTION fill_customers();
CREATE TRIGGER fill BEFORE INSERT OR UPDATE ON invoices FOR EACH ROW EXECUTE FUNCTION fill_invoices();
COMMIT;

-- 2. Fill the older rows, in short transactions. Your own UPDATE triggers run for them too.
DO $$
BEGIN
  FOR low IN (SELECT coalesce(min(id), 0) FROM customers)..(SELECT coalesce(max(id), 0) FROM customers) BY 5000 LOOP
    UPDATE customers SET new_id = id WHERE id BETWEEN low AND low + 4999::bigint;
    COMMIT;
    UPDATE invoices SET new_customer_id = customer_id WHERE customer_id BETWEEN low AND low + 4999::bigint;
    COMMIT;
  END LOOP;
END $$;

-- 3. Check and index the new columns. Reads and writes go on meanwhile.
ALTER TABLE customers VALIDATE CONSTRAINT filled;
ALTER TABLE invoices VALIDATE CONSTRAINT filled;
CREATE UNIQUE INDEX CONCURRENTLY customers_new_id ON customers (new_id);
CREATE INDEX CONCURRENTLY invoices_new_customer_id ON invoices (new_customer_id);

-- 4. Swap the columns. This reads no rows, so it holds its locks only for a moment.
BEGIN;
CALL pg_temp.lock_tables();
DROP FUNCTION fill_customers, fill_invoices CASCADE;
ALTER TABLE invoices DROP customer_id, ALTER new_customer_id SET NOT NULL;
ALTER TABLE customers DROP id, ALTER new_id SET NOT NULL, ALTER new_id SET DEFAULT nivis_next_id();
ALTER TABLE invoices RENAME new_customer_id TO customer_id;
ALTER TABLE customers RENAME new_id TO id;
ALTER TABLE customers DROP CONSTRAINT filled, ADD CONSTRAINT customers_pkey PRIMARY KEY USING INDEX customers_new_id;
ALTER TABLE invoices DROP CONSTRAINT filled,
  ADD CONSTRAINT invoices_customer_id_fkey FOREIGN KEY (customer_id) REFERENCES customers NOT VALID;
ALTER INDEX invoices_new_customer_id RENAME TO invoices_customer_id_idx;
COMMIT;

-- 5. The foreign key already holds for new rows. This checks the old ones.
ALTER TABLE invoices VALIDATE CONSTRAINT invoices_customer_id_fkey;
ANALYZE customers, invoices;
