package ledger;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.core.MybatisSqlSessionFactoryBuilder;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import javax.sql.DataSource;
import nivis.hibernate.NivisId;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.SqlSessionFactory;
import org.mybatis.spring.transaction.SpringManagedTransactionFactory;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;

/** An application with Flyway, Hibernate, its own session factory and a pool of one connection. */
@SpringBootApplication
@EnableJpaRepositories(considerNestedRepositories = true)
public class Ledger {
  @Bean
  SqlSessionFactory sessions(DataSource source) {
    var configuration =
        new MybatisConfiguration(
            new Environment("own", new SpringManagedTransactionFactory(), source));
    configuration.addMapper(Notes.class);
    configuration.addMapper(SmallNotes.class);
    return new MybatisSqlSessionFactoryBuilder().build(configuration);
  }

  @Entity(name = "entry")
  public static class Entry {
    @Id @NivisId public Long id;
  }

  @Entity(name = "ticket")
  public static class Ticket {
    @Id @NivisId public String id;
    @NivisId public Long serialNumber;
  }

  public static class Note {
    @TableId(type = IdType.ASSIGN_ID)
    public Long id;
  }

  public static class SmallNote {
    @TableId(type = IdType.ASSIGN_ID)
    public Integer id;
  }

  public interface Entries extends JpaRepository<Entry, Long> {}

  public interface Tickets extends JpaRepository<Ticket, String> {}

  public interface Notes extends BaseMapper<Note> {}

  public interface SmallNotes extends BaseMapper<SmallNote> {}
}
