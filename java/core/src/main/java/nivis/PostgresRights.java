package nivis;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The rights on the table and the schema that nivis creates: other users may not write to the
 * table, and backups may read it. All names are quoted for SQL.
 *
 * @param defaults the database's default privileges for other users
 */
record PostgresRights(List<Default> defaults) {
  /** Asks for the default privileges of other users. A grantee that is not a role is PUBLIC. */
  private static final String DEFAULTS =
      """
      SELECT coalesce(quote_ident(rolname), 'PUBLIC'), privilege_type, is_grantable::text, defaclobjtype,
             quote_ident(nspname), (pg_get_userbyid(defaclrole) = current_user)::text
      FROM pg_catalog.pg_default_acl JOIN aclexplode(defaclacl) granted ON grantee <> defaclrole
           LEFT JOIN pg_catalog.pg_roles r ON r.oid = grantee
           LEFT JOIN pg_catalog.pg_namespace n ON n.oid = defaclnamespace
      WHERE rolsuper IS NOT TRUE AND rolname IS DISTINCT FROM current_user""";

  /**
   * The roles that Supabase gives to visitors from the web. These roles make no backups, and must
   * not see the holders' host names.
   */
  private static final Set<String> VISITORS = Set.of("anon", "authenticated");

  private static final String TABLES = "r";
  private static final String SCHEMAS = "n";

  /**
   * A default privilege: a right that a role gets on each new table, schema or other kind of
   * object.
   *
   * @param schema null for all schemas
   * @param isOurs whether the privilege applies to objects that this user creates
   */
  record Default(String role, String right, String kind, String schema, boolean isOurs) {
    boolean appliesIn(String home) {
      return schema == null || schema.equals(home);
    }
  }

  static PostgresRights read(Transactions transactions) throws SQLException {
    List<String[]> rows =
        transactions.runIfSupported("default privileges", sql -> sql.rows(DEFAULTS));
    List<Default> defaults = new ArrayList<>();
    for (String[] row : rows == null ? List.<String[]>of() : rows) {
      String right = row[1] + ("true".equals(row[2]) ? " WITH GRANT OPTION" : "");
      defaults.add(new Default(row[0], right, row[3], row[4], "true".equals(row[5])));
    }
    return new PostgresRights(defaults);
  }

  /** The statements for a table that this user creates. */
  List<String> forNewTable(String schema) {
    return correct(
        "SELECT",
        "TABLE " + schema + ".nivis_leases",
        it -> it.isOurs && it.kind.equals(TABLES) && it.appliesIn(schema));
  }

  /** The statements for the schema nivis, if this user creates it. */
  List<String> forNewSchema() {
    return correct("USAGE", "SCHEMA nivis", it -> it.isOurs && it.kind.equals(SCHEMAS));
  }

  /**
   * The statements for a new table in the schema nivis, whichever user creates the table and the
   * schema.
   */
  List<String> forAnyCreator() {
    List<String> statements = new ArrayList<>();
    statements.addAll(revoke("SCHEMA nivis", it -> it.kind.equals(SCHEMAS)));
    statements.addAll(
        revoke("TABLE nivis.nivis_leases", it -> it.kind.equals(TABLES) && it.appliesIn("nivis")));
    statements.addAll(letBackupsUseOurSchema());
    statements.addAll(letBackupsRead("nivis.nivis_leases"));
    return statements;
  }

  List<String> letBackupsRead(String table) {
    return grant("SELECT", "TABLE " + table);
  }

  List<String> letBackupsUseOurSchema() {
    return grant("USAGE", "SCHEMA nivis");
  }

  /**
   * The statements that take the default privileges on an object away, and give {@code right} to
   * the backup roles. There are none if the default privileges are correct already, since Druid's
   * SQL firewall allows no GRANT or REVOKE.
   */
  private List<String> correct(String right, String object, Predicate<Default> applies) {
    List<String> statements = new ArrayList<>();
    if (!defaults.stream().filter(applies).allMatch(it -> it.right.equals(right))
        || !roles(applies).equals(backups())) {
      statements.addAll(revoke(object, applies));
      statements.addAll(grant(right, object));
    }
    return statements;
  }

  private List<String> revoke(String object, Predicate<Default> applies) {
    return roles(applies).stream().map(it -> "REVOKE ALL ON " + object + " FROM " + it).toList();
  }

  private List<String> grant(String right, String object) {
    return backups().stream().map(it -> "GRANT " + right + " ON " + object + " TO " + it).toList();
  }

  /**
   * The roles that may be making backups. pg_dump fails if there is one table that it may not read.
   * So a role may read the lease table if any default privilege lets the role read new tables, even
   * a privilege for another schema or another owner.
   */
  private Set<String> backups() {
    return roles(
        it ->
            it.kind.equals(TABLES) && it.right.startsWith("SELECT") && !VISITORS.contains(it.role));
  }

  private Set<String> roles(Predicate<Default> applies) {
    return defaults.stream().filter(applies).map(Default::role).collect(Collectors.toSet());
  }
}
