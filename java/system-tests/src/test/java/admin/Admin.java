package admin;

import cn.hutool.core.util.IdUtil;
import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import com.baomidou.mybatisplus.spring.MybatisSqlSessionFactoryBean;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import nivis.spring.NivisIds;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/**
 * The stack of the usual admin frameworks: Druid with its wall behind dynamic-datasource, a session
 * factory and a mapper of its own, and calls of Hutool that nobody has removed.
 */
@SpringBootApplication
public class Admin {
  public static void main(String[] arguments) {
    SpringApplication.run(Admin.class, arguments);
  }

  @Bean
  SqlSessionFactory sqlSessionFactory(DataSource source) throws Exception {
    var factory = new MybatisSqlSessionFactoryBean();
    factory.setDataSource(source);
    return factory.getObject();
  }

  @Bean
  ObjectMapper objectMapper() {
    return new ObjectMapper();
  }

  public static class Menu {
    @TableId(type = IdType.ASSIGN_ID)
    public Long id;

    public Long parentId;
  }

  public record Saved(long parentId, List<Long> ids) {}

  @Mapper
  public interface Menus extends BaseMapper<Menu> {}

  @RestController
  static class Api {
    private final Menus menus;

    Api(Menus menus) {
      this.menus = menus;
    }

    /** The keys come in turn from each call that an application may have. */
    @PostMapping("/menus")
    Saved save(@RequestParam long parentId, @RequestParam int count) {
      List<Long> ids = new ArrayList<>();
      for (int i = 0; i < count; i++) {
        Menu menu = new Menu();
        menu.parentId = parentId;
        switch (i % 5) {
          case 0 -> menu.id = IdUtil.getSnowflakeNextId();
          case 1 -> menu.id = Long.valueOf(IdUtil.getSnowflake(1, 1).nextIdStr());
          case 2 -> menu.id = IdWorker.getId();
          case 3 -> menu.id = NivisIds.nextId();
          default -> menu.id = null;
        }
        menus.insert(menu);
        ids.add(menu.id);
      }
      return new Saved(parentId, ids);
    }

    @GetMapping("/menus")
    Menu find(@RequestParam long id) {
      return menus.selectById(id);
    }

    @GetMapping("/pid")
    long pid() {
      return ProcessHandle.current().pid();
    }
  }
}
