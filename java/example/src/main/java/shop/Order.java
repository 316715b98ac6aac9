package shop;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.annotation.TableName;

/** An entity of MyBatis-Plus, which needs no change. */
@TableName("orders")
public class Order {
  @TableId(type = IdType.ASSIGN_ID)
  private Long id;

  public Long cents;

  public Long getId() {
    return id;
  }
}
