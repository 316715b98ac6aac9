import nivis.Layout;
import nivis.Nivis;

public class Main {
  public static void main(String[] arguments) {
    try (var ids = Nivis.withoutStoreForTests(Layout.TWITTER).pool(378, 378).build()) {
      System.out.println(Layout.TWITTER.decode(ids.nextId()).node());
    }
  }
}
