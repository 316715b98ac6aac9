package nivis;

import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import nivis.NivisException.Kind;

/**
 * Creates the table {@code nivis_leases}: only once in a database, and if possible in a schema of
 * its own, out of the way of migration tools.
 *
 * <p>No lock is held between two round trips. When many processes start at once, the next statement
 * of the lock's holder would queue behind the tries of the waiting processes, until its time ran
 * out. The same would happen to each later holder of the lock. Druid cannot parse PL/pgSQL, so the
 * statements are chosen first, and then sent as one batch that includes the commit.
 */
final class PostgresCreation {
  private static final String LOCK =
      "SELECT pg_advisory_xact_lock("
          + Postgres.LOCK_CLASS
          + ", "
          + Postgres.COMMIT_LOCKS
          + ")::text";

  /**
   * Fails on purpose if the database has the table already. Without PL/pgSQL, only an error can end
   * a batch early.
   */
  private static final String FAIL_IF_THERE_IS_A_TABLE =
      "SELECT concat('another process has just created ', relname)::int FROM pg_catalog.pg_class WHERE "
          + PostgresTables.IS_OUR_TABLE;

  /**
   * States which show that another process was first: the error of {@link
   * #FAIL_IF_THERE_IS_A_TABLE}, and the errors for a name that exists already.
   */
  private static final Set<String> LOST_RACES = Set.of("22P02", "42P06", "42P07", "42710", "23505");

  private static final String COLUMNS =
      "namespace text NOT NULL, key text NOT NULL, value text NOT NULL, PRIMARY KEY (namespace, key)";
  private static final String USER =
      "SELECT quote_ident(current_user), quote_ident(current_schema()), has_database_privilege(current_database(), 'CREATE')::text";

  /**
   * Asks two things about the schema {@code nivis}. First, whether this user may create a table in
   * the schema. Second, whether this user may open the schema to backups, because the user owns the
   * schema and the schema holds nothing but the lease table.
   */
  private static final String OUR_SCHEMA =
      """
      SELECT (has_schema_privilege(n.oid, 'USAGE') AND has_schema_privilege(n.oid, 'CREATE'))::text,
             (pg_has_role(nspowner, 'USAGE')
              AND NOT EXISTS (SELECT oid FROM pg_catalog.pg_class
                              WHERE relnamespace = n.oid AND relkind <> 'i' AND relname <> 'nivis_leases')
              AND NOT EXISTS (SELECT oid FROM pg_catalog.pg_proc WHERE pronamespace = n.oid))::text
      FROM pg_catalog.pg_namespace n WHERE nspname = 'nivis'""";

  private final Transactions transactions;
  private final PostgresRights rights;
  private final boolean hasLocks;
  private final String user;

  /** The first schema of the search path, or null. */
  private final String current;

  private final boolean hasOurSchema;
  private final boolean mayUseOurSchema;
  private final boolean mayOpenOurSchema;

  PostgresCreation(Transactions transactions) throws SQLException {
    this.transactions = transactions;
    rights = PostgresRights.read(transactions);
    hasLocks =
        transactions.runIfSupported("creation lock", sql -> sql.commitAll(List.of(LOCK))) != null;
    String[] session = transactions.rows(USER).get(0);
    user = session[0];
    current = session[1];
    List<String[]> schema = transactions.rows(OUR_SCHEMA);
    hasOurSchema = !schema.isEmpty();
    mayUseOurSchema = "true".equals(hasOurSchema ? schema.get(0)[0] : session[2]);
    mayOpenOurSchema = hasOurSchema && "true".equals(schema.get(0)[1]);
  }

  /** Creates the table, unless another process has created it meanwhile. */
  void create() throws SQLException {
    List<String> homes = new ArrayList<>();
    // Without the advisory lock, only a clash of names keeps two processes from making two tables.
    // So in that case all processes use the schema on the search path.
    if (hasLocks && mayUseOurSchema) {
      homes.add("nivis");
    }
    // The search path's schema is the second choice. It also helps behind Druid's SQL firewall,
    // which refuses GRANT: in that schema, the default privileges may be right without a GRANT.
    if (current != null) {
      homes.add(current);
    }
    String cause = "this user may create no schema, and has none on its search path";
    for (String home : homes) {
      try {
        underTheLock(creation(home));
        return;
      } catch (SQLException e) {
        if (LOST_RACES.contains(String.valueOf(e.getSQLState()))) {
          return;
        }
        if (!PostgresTables.NO_RIGHT.equals(e.getSQLState()) && !Failures.isFromTheWall(e)) {
          throw e;
        }
        cause = Failures.describe(e);
      }
    }
    List<String> advice = new ArrayList<>(List.of("CREATE SCHEMA IF NOT EXISTS nivis"));
    advice.add(createTable("nivis.nivis_leases"));
    advice.add(comment("nivis.nivis_leases"));
    advice.addAll(rights.forAnyCreator());
    advice.add("GRANT USAGE ON SCHEMA nivis TO " + user);
    advice.add("GRANT SELECT, INSERT, UPDATE ON nivis.nivis_leases TO " + user);
    throw Kind.MISCONFIGURED.because(
        cause
            + "; nivis cannot create its table, so have the database's owner run: "
            + String.join("; ", advice));
  }

  /**
   * Lets backups read a table that an earlier release of nivis has closed to them. The table's new
   * comment marks that this has been done. So if the owner later takes the right away, the right is
   * not granted again.
   */
  void mend(String table) {
    List<String> statements = new ArrayList<>(List.of(comment(table)));
    statements.addAll(rights.letBackupsRead(table));
    if (table.equals("nivis.nivis_leases") && mayOpenOurSchema) {
      statements.addAll(rights.letBackupsUseOurSchema());
    }
    try {
      underTheLock(statements);
    } catch (SQLException e) {
      LeasedEngine.LOG.log(
          Level.WARNING,
          Failures.describe(e)
              + "; so that backups can read our table, run: "
              + String.join("; ", statements));
    }
  }

  /**
   * The statements that create the table in the schema {@code home}. Users with different search
   * paths would each make a table, so the first statement looks for an existing table again, under
   * the lock.
   */
  private List<String> creation(String home) {
    List<String> statements = new ArrayList<>(List.of(FAIL_IF_THERE_IS_A_TABLE));
    if (home.equals("nivis") && !hasOurSchema) {
      statements.add("CREATE SCHEMA nivis");
      statements.addAll(rights.forNewSchema());
    } else if (home.equals("nivis") && mayOpenOurSchema) {
      statements.addAll(rights.letBackupsUseOurSchema());
    }
    statements.add(createTable(home + ".nivis_leases"));
    statements.add(comment(home + ".nivis_leases"));
    statements.addAll(rights.forNewTable(home));
    return statements;
  }

  private void underTheLock(List<String> statements) throws SQLException {
    List<String> all = new ArrayList<>(hasLocks ? List.of(LOCK) : List.of());
    all.addAll(statements);
    transactions.run(sql -> sql.commitAll(all));
  }

  private static String createTable(String table) {
    return "CREATE TABLE " + table + " (" + COLUMNS + ")";
  }

  private static String comment(String table) {
    return "COMMENT ON TABLE " + table + " IS '" + Table.COMMENT + "'";
  }
}
